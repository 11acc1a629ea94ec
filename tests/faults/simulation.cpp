// Chooses steps and faults, and runs the checks. simulation_steps.cpp has the steps themselves.
#include "faults/simulation.hpp"

#include <fmt/format.h>

#include "protocol/join_request.hpp"

namespace pond::testing {

const std::vector<Simulation::StepKind>& Simulation::list_step_kinds() {
  using enum StoreCall;
  static const std::vector<StepKind> kinds = {
      {"create", &Simulation::create_with_generated_key, 2, {create}},
      {"create with owner_key", &Simulation::create_with_chosen_key, 2, {create}},
      {"join", &Simulation::join_room, 3, {append, append_hash}},
      {"command", &Simulation::post_command, 3, {append}},
      {"policy change", &Simulation::change_policy, 3, {save_metadata}},
      {"key change", &Simulation::change_keys, 2, {save_metadata}},
      {"key change, response discarded", &Simulation::change_keys_and_discard_response, 1, {save_metadata}},
      {"fork", &Simulation::fork_room, 2, {create, read_bytes}},
      {"history", &Simulation::open_history, 2, {read, read_bytes}},
      {"download", &Simulation::download_log, 3, {read, read_bytes, read_bytes}},
      {"delete as owner", &Simulation::delete_as_owner, 3, {remove}},
      {"delete as operator", &Simulation::delete_as_operator, 2, {remove}},
      {"move", &Simulation::move_room, 1, {describe, open, read, read_bytes, create, remove}},
      {"restart", &Simulation::restart_server, 1, {list, open, append_hash}},
  };
  return kinds;
}

std::vector<std::string> list_missing_events(const EventCounts& counts) {
  std::vector<std::string> events = {"consecutive failures", "private room survived a failed delete",
                                     "download ended early", "history key used",
                                     "fork created",         "room moved"};
  for (const auto& kind : Simulation::list_step_kinds()) events.push_back("step " + kind.name);
  for (const std::string_view name : fault_kind_names) events.push_back(fmt::format("fault {}", name));
  for (const std::string_view name :
       {"open", "append", "read", "read_bytes", "create", "save_metadata", "remove", "describe"}) {
    events.push_back(fmt::format("faulty {}", name));
  }
  std::erase_if(events, [&](const std::string& event) { return counts.contains(event); });
  return events;
}

Simulation::Simulation(std::uint64_t seed, std::optional<redis::Url> redis_url, EventCounts& event_counts)
    : random_(seed),
      event_counts_(event_counts),
      deployment_(std::move(redis_url)),
      rooms_{{"room-a"}, {"room-b"}, {"room-c"}, {std::string(main_room_name)}} {
  deployment_.start_server();
  checker_.wait_until_ready();
}

void Simulation::plan_step() {
  const auto is_runnable = [this](const StepKind* kind) { return can_run(*kind); };
  if (std::none_of(remaining_kinds_.begin(), remaining_kinds_.end(), is_runnable)) {
    remaining_kinds_.clear();
    for (const StepKind& kind : list_step_kinds()) {
      remaining_kinds_.insert(remaining_kinds_.end(), kind.weight, &kind);
    }
  }
  std::size_t index = pick_index(remaining_kinds_.size());
  while (!is_runnable(remaining_kinds_[index])) index = pick_index(remaining_kinds_.size());
  kind_ = remaining_kinds_[index];
  remaining_kinds_.erase(remaining_kinds_.begin() + static_cast<std::ptrdiff_t>(index));

  fault_ = {static_cast<FaultKind>(pick_index(fault_kind_names.size()))};
  if (pick_index(5) > 0) fault_.trigger = kind_->calls[pick_index(kind_->calls.size())];
  const bool is_repeated_call = !fault_.trigger || fault_.trigger == StoreCall::read_bytes;
  if (is_repeated_call || pick_index(4) == 0) fault_.call_index = static_cast<int>(pick_index(3));
  if (pick_index(3) == 0) fault_.call_count = 2 + static_cast<int>(pick_index(3));
  history_ += fmt::format("{}. {} [{}]\n", ++step_count_, kind_->name, format_fault_plan(fault_));
}

void Simulation::run_step() {
  selected_rooms_.clear();
  enable_faults();
  (this->*kind_->run)();
  disable_faults();
  ++event_counts_["step " + kind_->name];

  checker_.wait_until_ready();
  for (RoomModel& room : rooms_) {
    checker_.check_metadata(room);
    if (!selected_rooms_.contains(&room)) continue;
    checker_.check_access(room);
    checker_.check_log(room);
  }
}

void Simulation::enable_faults() {
  disable_faults();
  deployment_.injector.enable(fault_);
  are_faults_enabled_ = true;
}

void Simulation::disable_faults() {
  if (!std::exchange(are_faults_enabled_, false)) return;
  deployment_.injector.disable();
  const std::vector<StoreCall> calls = deployment_.injector.get_faulty_calls();
  for (const StoreCall call : calls) {
    const std::string event = fmt::format("faulty {}", store_call_names.at(static_cast<std::size_t>(call)));
    ++event_counts_[event];
    ++event_counts_[fmt::format("fault {}", fault_kind_names.at(static_cast<std::size_t>(fault_.kind)))];
    history_ += "     " + event + '\n';
    if (call != StoreCall::describe || is_delay(fault_.kind)) continue;
    for (RoomModel* room : selected_rooms_) room->may_await_read_back = true;
  }
  if (calls.size() > 1 && !is_delay(fault_.kind)) ++event_counts_["consecutive failures"];
}

bool Simulation::has_failed_call() const {
  return !is_delay(fault_.kind) && !deployment_.injector.get_faulty_calls().empty();
}

ApiResponse Simulation::send_request(const ApiRequest& request, int expected_status) {
  history_ +=
      fmt::format("     {} {} key '{}' {}\n", request.method, request.path, request.key, request.body);
  const auto pending = deployment_.client.start_request(request);
  const auto has_fault_started = [this] { return !deployment_.injector.get_faulty_calls().empty(); };
  const auto probe_rooms = [&] {
    if (!has_fault_started()) return;
    for (const RoomModel* room : selected_rooms_) checker_.probe_guest_access(*room);
  };
  deployment_.client.run_until([&] { return pending->has_value() || has_fault_started(); });
  if (!pending->has_value()) probe_rooms();
  deployment_.client.run_until([&] { return pending->has_value(); });
  ApiResponse response = pending->value();
  history_ += fmt::format("     -> {} {}\n", response.status, response.get_field("/message"));
  probe_rooms();

  const auto may_await_read_back = [](const RoomModel* room) { return room->may_await_read_back; };
  if (response.get_field("/code") == "unconfirmed" &&
      std::any_of(selected_rooms_.begin(), selected_rooms_.end(), may_await_read_back)) {
    return response;
  }
  const bool is_truncated =
      request.path.ends_with("/log") && response.status == 0 && response.body.ends_with("partial message");
  if (!has_failed_call() || (response.status < 500 && !is_truncated)) {
    require_status(request, response, expected_status);
  }
  return response;
}

ApiResponse Simulation::send_change(RoomModel& room, const ExpectedRoom& next, const ApiRequest& request,
                                    int expected_status) {
  room.states.push_back(next);
  ApiResponse response = send_request(request, expected_status);
  if (response.is_success()) room.states = {next};
  return response;
}

bool Simulation::can_run(const StepKind& kind) {
  const auto has_room = [this](RoomFilter filter) { return !list_rooms(filter).empty(); };
  if (kind.name.starts_with("create")) return has_room(RoomFilter::free_name);
  if (kind.name == "fork") return has_room(RoomFilter::free_name) && has_room(RoomFilter::usable);
  if (kind.name == "delete as operator") return has_room(RoomFilter::present);
  return has_room(RoomFilter::owned);
}

std::vector<RoomModel*> Simulation::list_rooms(RoomFilter filter) {
  std::vector<RoomModel*> rooms;
  for (RoomModel& room : rooms_) {
    const ExpectedRoom& state = room.get_state();
    const bool is_owned = !state.keys.own.empty();
    if ((filter == RoomFilter::free_name && !state.is_present() && room.name != main_room_name) ||
        (filter == RoomFilter::owned && is_owned) ||
        (filter == RoomFilter::usable && state.is_present() && is_owned == state.has_owner) ||
        (filter == RoomFilter::present && state.is_present())) {
      rooms.push_back(&room);
    }
  }
  return rooms;
}

RoomModel& Simulation::pick_room(RoomFilter filter) {
  const std::vector<RoomModel*> rooms = list_rooms(filter);
  RoomModel* room = rooms.at(pick_index(rooms.size()));
  selected_rooms_.insert(room);
  return *room;
}

std::pair<std::string, Role> Simulation::pick_key(const ExpectedRoom& state) {
  const std::vector<std::pair<std::string, Role>> keys = {{state.keys.own, Role::own},
                                                          {state.keys.own, Role::own},
                                                          {state.keys.play, Role::play},
                                                          {state.keys.view, Role::view},
                                                          {}};
  const auto& [key, role] = keys[pick_index(keys.size())];
  return {key, key.empty() ? state.get_guest_role() : role};
}

/// Without a standard distribution, whose results differ between libraries.
std::size_t Simulation::pick_index(std::size_t count) {
  return static_cast<std::size_t>(random_() % count);
}

AccessPolicy Simulation::pick_policy() {
  return {static_cast<Visibility>(std::min<std::size_t>(pick_index(5), 2)),  // mostly private
          pick_index(2) == 0 ? Role::view : Role::play, pick_index(2) == 0};
}

}  // namespace pond::testing
