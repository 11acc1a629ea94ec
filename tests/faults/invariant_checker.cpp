#include "faults/invariant_checker.hpp"

#include <thread>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "async/sync_wait.hpp"
#include "protocol/join_request.hpp"

namespace pond::testing {
namespace {

constexpr std::chrono::seconds recovery_timeout{30};
constexpr std::chrono::milliseconds clock_advance{100};
constexpr int max_clock_advances = 10;  // in one wait; many more would expire timeouts too

std::string format_exchange(const ApiRequest& request, const ApiResponse& response) {
  return fmt::format("{} {} with key '{}' got {} {}", request.method, request.path, request.key,
                     response.status, response.body.substr(0, 400));
}

/// None of them creates a room, unless the name is unused and has no tombstone.
std::vector<ApiRequest> make_guest_requests(const RoomModel& room) {
  const std::string& name = room.name;
  std::vector<ApiRequest> requests = {{"GET", "/api/rooms/" + name},
                                      {"GET", "/rooms/" + name + "/log"},
                                      {"GET", "/rooms/" + name + "/frame.png"},
                                      {"POST", "/api/rooms/" + name + "/replays"}};
  const bool may_be_unused = std::any_of(
      room.states.begin(), room.states.end(),
      [](const ExpectedRoom& state) { return state.existence == ExpectedRoom::Existence::absent; });
  if (!may_be_unused) {
    requests.push_back({websocket_method, "/rooms/" + name + "/ws"});
    requests.push_back({"POST", "/api/rooms/" + name + "/commands", {}, format_test_command(0)});
  }
  return requests;
}

bool reports_policy(const ApiResponse& response, const AccessPolicy& policy) {
  return response.get_field("/visibility") ==
             visibility_names.at(static_cast<std::size_t>(policy.visibility)) &&
         response.get_field("/guests") == get_name(policy.guests) &&
         response.get_field("/locked") == fmt::to_string(policy.locked);
}

/// False for a room whose creation was never confirmed to a client that had not chosen the key.
bool is_usable(const ExpectedRoom& state) {
  return state.is_present() && (!state.has_owner || !state.keys.own.empty());
}

}  // namespace

void require_status(const ApiRequest& request, const ApiResponse& response, int expected_status) {
  require_invariant(response.status == expected_status,
                    fmt::format("expected {}, but {}", expected_status, format_exchange(request, response)));
}

std::optional<StoredRoom> find_stored_room(RoomStore& store, const std::string& name) {
  for (const StoredRoom& room : store.list()) {
    if (room.name == name) return room;
  }
  return std::nullopt;
}

void InvariantChecker::probe_guest_access(const RoomModel& room) {
  if (!room.is_closed_to_guests()) return;
  for (const ApiRequest& request : make_guest_requests(room)) {
    const ApiResponse response = deployment_.client.send_request(request);
    require_invariant(response.status >= 400 && !response.has_joined,
                      "a private or deleted room is open to guests: " + format_exchange(request, response));
  }
}

void InvariantChecker::wait_until(const std::string& description, const std::function<bool()>& condition) {
  const TimePoint deadline = std::chrono::steady_clock::now() + recovery_timeout;
  for (int attempt = 0; !condition(); ++attempt) {
    require_invariant(std::chrono::steady_clock::now() < deadline, "timed out waiting until " + description);
    if (attempt < max_clock_advances) deployment_.advance_clock(clock_advance);
    std::this_thread::sleep_for(std::chrono::milliseconds(std::min(attempt, 50)));
  }
}

void InvariantChecker::wait_until_ready() {
  request_with_status({"GET", "/readyz"}, 200);
}

ApiResponse InvariantChecker::send_with_retries(const ApiRequest& request) {
  ApiResponse response;
  try {
    wait_until("service resumes", [&] {
      response = deployment_.client.send_request(request);
      return response.status < 500;
    });
  } catch (const std::exception& error) {
    throw std::logic_error(fmt::format("{}: {}", error.what(), format_exchange(request, response)));
  }
  return response;
}

ApiResponse InvariantChecker::request_with_status(const ApiRequest& request, int expected_status) {
  ApiResponse response = send_with_retries(request);
  require_status(request, response, expected_status);
  return response;
}

void InvariantChecker::check_metadata(RoomModel& room) {
  RoomStore& store = deployment_.get_inner_store();
  const std::string path = "/api/rooms/" + room.name;
  const bool is_known = room.states.size() == 1 && !room.may_await_read_back &&
                        (!room.get_state().has_owner || !room.get_state().owner_hash.empty());
  // The first use of a new key starts a write, so the store may match only later.
  wait_until("the store holds a state of the model for room " + room.name, [&] {
    if (!is_known) send_with_retries({"GET", path, room.states.back().keys.own});
    const auto stored = find_stored_room(store, room.name);
    const std::vector<std::string> tombstones = store.list_tombstones();
    const bool has_tombstone = std::find(tombstones.begin(), tombstones.end(), room.name) != tombstones.end();
    const auto match = std::find_if(room.states.begin(), room.states.end(), [&](const ExpectedRoom& state) {
      return state.matches(stored, has_tombstone);
    });
    if (match == room.states.end()) return false;
    if (match->has_owner) match->owner_hash = stored->parse_metadata().key_hashes->own;
    room.states = {*match};
    return true;
  });

  const ExpectedRoom& state = room.get_state();
  if (state.is_present()) room.may_await_read_back = false;
  if (room.name == main_room_name && !state.is_present()) return;  // a visit may have made it, in memory only
  if (state.is_present() && !is_usable(state)) return;
  const ApiRequest request{"GET", path, state.keys.own};
  const ApiResponse response = request_with_status(request, state.is_present() ? 200 : 404);
  const bool is_expected = state.is_present()
                               ? reports_policy(response, state.policy) &&
                                     response.get_field("/keys/own") == state.keys.own &&
                                     response.get_field("/keys/play") == state.keys.play &&
                                     response.get_field("/has_owner") == fmt::to_string(state.has_owner)
                               : response.get_field("/message").ends_with("was deleted") ==
                                     (state.existence == ExpectedRoom::Existence::deleted);
  require_invariant(is_expected, "the server differs from its store: " + format_exchange(request, response));
}

void InvariantChecker::check_access(RoomModel& room) {
  const ExpectedRoom& state = room.get_state();
  probe_guest_access(room);
  check_revoked_secrets(room.name, state);
  const bool is_listed =
      request_with_status({"GET", "/api/rooms"}, 200).body.find('"' + room.name + '"') != std::string::npos;
  require_invariant(
      is_listed == (state.is_present() && state.policy.visibility == Visibility::public_room),
      fmt::format("room {} is wrongly {} the public list", room.name, is_listed ? "in" : "not in"));
  if (!state.is_present()) return;
  for (const auto& [key, role] : {std::pair(state.keys.play, Role::play),
                                  {state.keys.view, Role::view},
                                  {"", state.get_guest_role()}}) {
    const Role expected = key.empty() ? state.get_guest_role() : role;
    const ApiRequest request{"GET", "/api/rooms/" + room.name, key};
    const ApiResponse response = request_with_status(request, expected == Role::none ? 403 : 200);
    require_invariant(
        expected == Role::none || response.get_field("/role") == get_name(expected),
        fmt::format("expected role {}, but {}", get_name(expected), format_exchange(request, response)));
  }
}

void InvariantChecker::check_revoked_secrets(const std::string& name, const ExpectedRoom& state) {
  for (const std::string& id : state.closed_replay_ids) {
    request_with_status({websocket_method, "/replays/" + id + "/ws"}, 404);
  }
  const bool admits_guests = state.is_present() && state.get_guest_role() != Role::none;
  for (const std::string& key : state.revoked_keys) {
    if (!admits_guests) {  // This route accepts history keys as well as the room's.
      request_with_status({"POST", "/api/rooms/" + name + "/replays", key}, state.is_present() ? 403 : 404);
      continue;
    }
    const ApiRequest request{"GET", "/api/rooms/" + name, key};
    const ApiResponse response = request_with_status(request, 200);
    require_invariant(response.get_field("/role") == get_name(state.policy.guests) &&
                          response.get_field("/keys/view").empty(),
                      "a revoked key works: " + format_exchange(request, response));
  }
}

void InvariantChecker::store_command(RoomModel& room) {
  ExpectedRoom& state = room.get_state();
  wait_until("room " + room.name + " stores a command", [&] {
    const CommandId id = make_command_id();
    const ApiRequest request{"POST", "/api/rooms/" + room.name + "/commands", state.keys.own,
                             format_test_command(id)};
    const ApiResponse response = deployment_.client.send_request(request);
    if (response.status < 500) require_status(request, response, 200);
    (response.is_success() ? state.commands : state.unconfirmed_commands).insert(id);
    return response.is_success();
  });
}

void InvariantChecker::check_log(RoomModel& room) {
  ExpectedRoom& state = room.get_state();
  if (!is_usable(state)) return;
  store_command(room);

  Result<LogSnapshot> log;
  wait_until("the store returns the log of room " + room.name, [&] {
    log = sync_wait<Result<LogSnapshot>>(
        [&](auto callback) { deployment_.get_inner_store().read(room.name, callback); });
    return static_cast<bool>(log);
  });
  const std::set<CommandId> stored = read_command_ids(log->bytes);
  for (const CommandId id : std::exchange(state.unconfirmed_commands, {})) {
    if (stored.contains(id)) state.commands.insert(id);
  }
  require_invariant(stored == state.commands,
                    fmt::format("the log of room {} has commands {}, expected {}", room.name,
                                fmt::join(stored, " "), fmt::join(state.commands, " ")));
  const ApiResponse download =
      request_with_status({"GET", "/rooms/" + room.name + "/log", state.keys.own}, 200);
  require_invariant(read_command_ids(make_text_source(download.body)) == stored,
                    "the download of room " + room.name + " differs from its stored log");
}

}  // namespace pond::testing
