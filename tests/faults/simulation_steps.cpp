// Each step sends its requests with faults enabled, and leaves the states that may result in the model.
#include <fmt/format.h>

#include "faults/simulation.hpp"
#include "protocol/join_request.hpp"
#include "room/access_control.hpp"

namespace pond::testing {
namespace {

std::string format_policy_fields(const AccessPolicy& policy) {
  return fmt::format(R"("visibility":"{}","guests":"{}","locked":{})",
                     visibility_names.at(static_cast<std::size_t>(policy.visibility)),
                     get_name(policy.guests), policy.locked);
}

std::string format_new_room_fields(const AccessPolicy& policy) {
  return R"("width":16,"height":16,)" + format_policy_fields(policy);
}

RoomKeys get_issued_keys(const ApiResponse& response) {
  RoomKeys keys{response.get_field("/keys/own"), response.get_field("/keys/play"),
                response.get_field("/keys/view")};
  require_invariant(!keys.own.empty() && !keys.play.empty() && !keys.view.empty(),
                    "the response lacks a key: " + response.body);
  return keys;
}

}  // namespace

void Simulation::create_with_generated_key() {
  const AccessPolicy policy = pick_policy();
  create_room("/api/rooms", format_new_room_fields(policy), {.policy = policy}, false);
}

void Simulation::create_with_chosen_key() {
  const AccessPolicy policy = pick_policy();
  create_room("/api/rooms", format_new_room_fields(policy), {.policy = policy}, true);
}

void Simulation::create_room(const std::string& path, const std::string& fields, ExpectedRoom created,
                             bool chooses_key) {
  RoomModel& room = pick_room(RoomFilter::free_name);
  created.existence = ExpectedRoom::Existence::present;
  created.has_owner = true;
  created.revoked_keys = room.get_state().revoked_keys;
  created.closed_replay_ids = room.get_state().closed_replay_ids;
  if (chooses_key) created.keys = derive_keys(Role::own, fmt::format("chosen-key-{:032}", step_count_));
  const std::string key_field = chooses_key ? fmt::format(R"(,"owner_key":"{}")", created.keys.own) : "";
  const ApiRequest request{
      "POST", path, {}, fmt::format(R"({{"name":"{}",{}{}}})", room.name, fields, key_field)};

  ApiResponse response = send_change(room, created, request, 201);
  if (chooses_key && pick_index(2) == 0) {  // as a client does that received an error, or no response
    disable_faults();
    response = checker_.send_with_retries(request);
    require_status(request, response, 201);
    room.states = {created};
  }
  if (response.is_success()) {
    require_invariant(!chooses_key || get_issued_keys(response) == created.keys, "owner_key was not used");
    room.get_state().keys = get_issued_keys(response);
  } else if (!chooses_key && fault_.call_count == 1) {
    room.states.pop_back();  // the read-back worked, so no room may remain whose key nobody has
  }
}

void Simulation::join_room() {
  // Only a visit creates `main`, and only its first command stores it.
  RoomModel& room = pick_index(4) == 0 ? rooms_.back() : pick_room(RoomFilter::usable);
  selected_rooms_.insert(&room);
  const auto [key, role] = pick_key(room.get_state());
  send_command(room, {websocket_method, "/rooms/" + room.name + "/ws?width=16&height=16", key}, role);
}

void Simulation::post_command() {
  RoomModel& room = pick_room(RoomFilter::usable);
  const auto [key, role] = pick_key(room.get_state());
  send_command(room, {"POST", "/api/rooms/" + room.name + "/commands", key}, role);
}

void Simulation::send_command(RoomModel& room, ApiRequest request, Role role) {
  const CommandId id = checker_.make_command_id();
  request.body = format_test_command(id);
  const ApiResponse response = send_request(request, role >= Role::play ? 200 : 403);
  require_invariant(!response.has_joined || role != Role::none, "a guest joined private room " + room.name);
  if (role < Role::play || response.get_field("/code") == "not_stored") return;

  ExpectedRoom next = room.get_state();
  next.existence = ExpectedRoom::Existence::present;
  (response.is_success() ? next.commands : next.unconfirmed_commands).insert(id);
  if (response.is_success() || room.get_state().is_present()) room.states.clear();
  room.states.push_back(next);
}

void Simulation::change_policy() {
  RoomModel& room = pick_room(RoomFilter::owned);
  ExpectedRoom next = room.get_state();
  next.policy = pick_policy();
  if (next.get_guest_role() == Role::none && !room.is_closed_to_guests()) next.close_replay();
  send_change(
      room, next,
      {"PATCH", "/api/rooms/" + room.name, next.keys.own, '{' + format_policy_fields(next.policy) + '}'},
      200);
}

void Simulation::change_keys() {
  replace_keys(false);
}

void Simulation::change_keys_and_discard_response() {
  replace_keys(true);
}

void Simulation::replace_keys(bool discards_response) {
  RoomModel& room = pick_room(RoomFilter::owned);
  const std::string path = "/api/rooms/" + room.name;
  ExpectedRoom next = room.get_state();
  next.revoke_links();
  next.owner_hash.clear();
  next.is_rotation_pending = true;
  const ApiResponse response = send_change(room, next, {"POST", path + "/keys", next.keys.own}, 200);
  if (!response.is_success()) return;

  ExpectedRoom& state = room.get_state();
  const RoomKeys issued = get_issued_keys(response);
  if (discards_response) return state.lost_keys.push_back(issued.own);
  // The first use of a new key revokes the previous owner's key, and those of every other response.
  state.lost_keys.push_back(std::exchange(state.keys, issued).own);
  state.revoke_lost_keys();
  state.is_rotation_pending = false;
  send_request({"GET", path, issued.own}, 200);
}

void Simulation::open_history() {
  RoomModel& room = pick_room(RoomFilter::usable);
  ExpectedRoom& state = room.get_state();
  const std::string path = "/api/rooms/" + room.name + "/replays";
  const auto [key, role] = pick_key(state);
  const ApiResponse opened = send_request({"POST", path, key}, role == Role::none ? 403 : 201);
  if (opened.is_success()) {
    state.replay_id = opened.get_field("/id");
    // During a rotation the client has only the previous owner's key, which gets no history key.
    if (state.has_owner && !state.history && !state.is_rotation_pending) {
      state.history = {opened.get_field("/history_key"), opened.get_field("/last_tick"), state.commands};
    }
  }
  if (!state.history) return;

  const ApiResponse shared = send_request({"POST", path, state.history->key}, 201);
  if (!shared.is_success()) return;
  ++event_counts_["history key used"];
  require_invariant(
      shared.get_field("/last_tick") == state.history->last_tick,
      fmt::format("a history key for ticks up to {} opened {}", state.history->last_tick, shared.body));
  if (room.is_closed_to_guests()) send_request({"GET", "/api/rooms/" + room.name, state.history->key}, 403);
}

void Simulation::fork_room() {
  RoomModel& source = pick_room(RoomFilter::usable);
  const ExpectedRoom& state = source.get_state();
  const bool uses_history_key = state.history && pick_index(2) == 0;
  const ApiResponse replay = send_request({"POST", "/api/rooms/" + source.name + "/replays",
                                           uses_history_key ? state.history->key : state.keys.own},
                                          201);
  if (!replay.is_success()) return;

  ExpectedRoom fork{.policy = state.policy,
                    .commands = uses_history_key ? state.history->commands : state.commands};
  std::string fields = R"("tick":)" + replay.get_field("/last_tick");
  if (pick_index(4) == 0) {
    fork.policy = pick_policy();
    fields += ',' + format_policy_fields(fork.policy);
  }
  const std::size_t free_name_count = list_rooms(RoomFilter::free_name).size();
  create_room("/api/replays/" + replay.get_field("/id") + "/fork", fields, fork, pick_index(2) == 0);
  if (list_rooms(RoomFilter::free_name).size() < free_name_count) ++event_counts_["fork created"];
}

void Simulation::download_log() {
  RoomModel& room = pick_room(RoomFilter::usable);
  const auto [key, role] = pick_key(room.get_state());
  const ApiResponse response =
      send_request({"GET", "/rooms/" + room.name + "/log", key}, role == Role::none ? 403 : 200);
  if (response.status == 0) ++event_counts_["download ended early"];
  require_invariant(!response.is_success() ||
                        read_command_ids(make_text_source(response.body)) == room.get_state().commands,
                    "a download that completed lacks commands of room " + room.name);
}

void Simulation::delete_as_owner() {
  RoomModel& room = pick_room(RoomFilter::owned);
  delete_room(room, {"DELETE", "/api/rooms/" + room.name, room.get_state().keys.own});
}

void Simulation::delete_as_operator() {
  RoomModel& room = pick_room(RoomFilter::present);
  delete_room(room, {"DELETE", "/api/status/rooms/" + room.name, simulation_operator_token});
}

void Simulation::delete_room(RoomModel& room, const ApiRequest& request) {
  const Tombstone tombstone = room.name == main_room_name ? Tombstone::none : Tombstone::keep;
  send_change(room, room.get_state().make_deleted(tombstone), request, 204);
  if (room.is_closed_to_guests() && find_stored_room(deployment_.get_inner_store(), room.name)) {
    ++event_counts_["private room survived a failed delete"];
  }
}

void Simulation::move_room() {
  const RoomModel& room = pick_room(RoomFilter::present);
  deployment_.stop_server();
  {
    OfflineStore primary = deployment_.open_primary_store();
    OfflineStore secondary = deployment_.open_secondary_store();
    transfer_until_finished(room, primary, secondary);
    transfer_until_finished(room, secondary, primary);
  }
  ++event_counts_["room moved"];
  start_server_with_faults();
}

void Simulation::transfer_until_finished(const RoomModel& room, OfflineStore& from, OfflineStore& to) {
  enable_faults();
  // A room that an interrupted transfer has removed from its source needs no other attempt.
  for (int attempt = 0; find_stored_room(*from.inner, room.name); ++attempt) {
    require_invariant(attempt <= fault_.call_count, "the transfer of room " + room.name + " does not finish");
    const auto result = Result<std::uint64_t>::try_invoke(
        [&] { return transfer_room(room.name, *from.endpoint, *to.endpoint, TransferMode::move); });
    history_ +=
        fmt::format("     transfer {} -> {}\n", room.name, result ? "finished" : result.get_error().what());
    require_invariant(result || has_failed_call(), "a transfer failed without a fault");

    int copy_count = 0;
    for (RoomStore* store : {from.inner.get(), to.inner.get()}) {
      const auto copy = find_stored_room(*store, room.name);
      if (!copy) continue;
      ++copy_count;
      require_invariant(room.states.front().matches(copy, false),
                        "a transfer changed the metadata of room " + room.name);
    }
    require_invariant(copy_count > 0, "a transfer lost room " + room.name);
  }
}

void Simulation::restart_server() {
  deployment_.stop_server();
  start_server_with_faults();
}

void Simulation::start_server_with_faults() {
  enable_faults();
  for (int attempt = 0; !Result<>::try_invoke([this] { deployment_.start_server(); }); ++attempt) {
    require_invariant(has_failed_call() && attempt < fault_.call_count, "the server does not start");
  }
  checker_.wait_until_ready();
  for (RoomModel& room : rooms_) {
    room.get_state().close_replay();
    selected_rooms_.insert(&room);
  }
  for (RoomModel* room : list_rooms(RoomFilter::usable)) {
    send_request({"GET", "/api/rooms/" + room->name, room->get_state().keys.own}, 200);
  }
}

}  // namespace pond::testing
