#include "room/room_manager.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/exception_boundary.hpp"
#include "base/logging.hpp"
#include "base/random.hpp"

namespace pond {
namespace {

constexpr Duration idle_unload_timeout = std::chrono::seconds(60);

RequestError make_room_unloaded_error() {
  return {ErrorCode::server_full, "the room was unloaded; try again"};
}

}  // namespace

RoomManager::RoomManager(RoomExecutors executors, RoomStore& store, RoomLimits limits,
                         MetadataListener on_metadata)
    : executors_(std::move(executors)),
      store_(store),
      limits_(limits),
      on_metadata_(std::move(on_metadata)),
      catalog_(store, *executors_.loops.front(), *this, limits.stored_rooms) {}

RoomRef RoomManager::open(const std::string& name, Role required_role, const Credentials& credentials,
                          const std::optional<RoomCreateOptions>& create_options,
                          const std::string& client_id) {
  check_room_name(name);
  const std::lock_guard lock(mutex_);
  RoomCreateOptions initial_options;
  // A request with a key never creates a room: an old link without a tombstone would lead to an unprotected
  // room.
  if (create_options && credentials.key.empty() && !catalog_.contains(name)) {
    initial_options = *create_options;
    initial_options.config.seed = generate_seed();
    evict_until_fits(1, initial_options.config.size.get_area());
    catalog_.add_unwritten(name, initial_options.config);
  }
  const RoomSummary summary = catalog_.describe(name);
  require_role(required_role, *summary.metadata, credentials);
  if (!loaded_.contains(name)) {
    evict_until_fits(1, summary.config.size.get_area());
    load_room(summary, {summary.config, initial_options.damping}, client_id);
  }
  return acquire_reference(loaded_.at(name));
}

std::shared_ptr<Room> RoomManager::find_loaded_room(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return loaded_.contains(name) ? loaded_.at(name).room : nullptr;
}

Quota::Permit RoomManager::reserve_cells(std::size_t cell_count) {
  const std::lock_guard lock(mutex_);
  evict_until_fits(0, cell_count);
  return reserved_cells_.try_acquire(cell_count);
}

bool RoomManager::unregister_room(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (loaded_.contains(name)) unload_room(name, make_room_moving_error());
  return catalog_.unregister_room(name, !closing_.contains(name));
}

bool RoomManager::is_busy(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto state = catalog_.get_state(name);
  return loaded_.contains(name) || (state && RoomCatalog::is_writing(*state));
}

std::optional<std::size_t> RoomManager::get_connection_count(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return loaded_.contains(name) ? std::optional(loaded_.at(name).room->presence->get_member_count())
                                : std::nullopt;
}

RoomSummary RoomManager::describe(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return add_usage(catalog_.describe(name));
}

std::vector<RoomSummary> RoomManager::list_loaded_rooms() {
  std::vector<RoomSummary> rooms;
  const std::lock_guard lock(mutex_);
  rooms.reserve(loaded_.size());
  for (const auto& [name, loaded] : loaded_) {
    rooms.push_back(add_usage({name, loaded.config, loaded.metadata}));
  }
  return rooms;
}

RoomTotals RoomManager::get_totals() {
  const std::lock_guard lock(mutex_);
  return {loaded_.size(), catalog_.count_rooms(), count_loaded_cells()};
}

void RoomManager::evict_idle_rooms() {
  const std::lock_guard lock(mutex_);
  for (auto next = loaded_.begin(); next != loaded_.end();) {
    const auto& [name, loaded] = *next++;
    if (loaded.reference_count == 0 && now() - loaded.last_used >= idle_unload_timeout) {
      unload_room(name, make_room_unloaded_error());
    }
  }
  if (!limits_.retention) return;
  catalog_.remove_expired(*limits_.retention, [&](const std::string& name) {
    return loaded_.contains(name) && loaded_.at(name).reference_count > 0;
  });
}

void RoomManager::close_all(Task on_closed) {
  {
    const std::lock_guard lock(mutex_);
    close_all_callbacks_.push_back(std::move(on_closed));
  }
  continue_close_all();
}

void RoomManager::continue_close_all() {
  std::unique_lock lock(mutex_);
  if (close_all_callbacks_.empty()) return;
  while (!loaded_.empty()) unload_room(loaded_.begin()->first, make_room_unloaded_error());
  if (!closing_.empty() || catalog_.has_pending_writes()) return;
  const std::vector<Task> callbacks = std::exchange(close_all_callbacks_, {});
  lock.unlock();
  for (const Task& callback : callbacks) callback();
}

void RoomManager::on_room_changed(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto state = catalog_.get_state(name);
  if (state == RoomCatalog::RoomState::deleting) return;  // `stop_room` follows, and then another call
  const auto summary = Result<RoomSummary>::try_invoke([&] { return catalog_.describe(name); });
  if (on_metadata_) on_metadata_(name, summary ? summary->metadata : nullptr);

  const auto found = loaded_.find(name);
  if (found == loaded_.end()) return;
  LoadedRoom& loaded = found->second;
  if (!summary) return unload_room(name, summary.get_error());
  if (summary->metadata->room_id != loaded.metadata->room_id) {
    return unload_room(name, make_room_unloaded_error());
  }
  if (std::exchange(loaded.metadata, summary->metadata) == summary->metadata) return;
  loaded.room->get_loop().post(
      [room = loaded.room, metadata = loaded.metadata] { room->set_metadata(metadata); });
}

void RoomManager::stop_room(const std::string& name, std::function<void(Disconnect)> on_stopped) {
  const std::lock_guard lock(mutex_);
  if (!loaded_.contains(name)) {
    EventLoop& loop = closing_.contains(name) ? *closing_.at(name).loop : *executors_.loops.front();
    return loop.post(
        [on_stopped = std::move(on_stopped)] { on_stopped([](const RequestError& /*reason*/) {}); });
  }
  unload_room_with(name, [on_stopped = std::move(on_stopped)](const std::shared_ptr<Room>& room) {
    room->source->stop(make_room_unloaded_error());
    // The task takes ownership, so that the room is destroyed on its own thread.
    const auto stopped_room = std::make_shared<std::shared_ptr<Room>>(room);
    on_stopped([stopped_room, &loop = room->get_loop()](const RequestError& reason) {
      loop.post([closed = std::move(*stopped_room), reason] { closed->source->close(reason); });
    });
  });
}

void RoomManager::update_connection_count(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (!loaded_.contains(name)) return;
  catalog_.set_connection_count(name, loaded_.at(name).room->presence->get_member_count());
}

void RoomManager::finish_closing(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (--closing_.at(name).count > 0) return;
  closing_.erase(name);
  if (!loaded_.contains(name)) catalog_.erase_if_unwritten(name);
}

std::size_t RoomManager::count_loaded_cells() const {
  std::size_t cells = reserved_cells_.get_used();
  for (const auto& [loop, loop_cells] : loaded_cells_) cells += loop_cells;
  return cells;
}

RoomSummary RoomManager::add_usage(RoomSummary summary) const {
  if (const auto found = loaded_.find(summary.name); found != loaded_.end()) {
    summary.connections = found->second.room->presence->get_member_count();
    summary.tick_time = found->second.room->source->get_tick_time();
  }
  return summary;
}

/// Unloads unreferenced rooms, least recently used first, until that many more rooms and cells fit.
void RoomManager::evict_until_fits(std::size_t room_count, std::size_t cell_count) {
  while (loaded_.size() + room_count > limits_.loaded_rooms ||
         count_loaded_cells() + cell_count > limits_.loaded_cells) {
    const auto candidate = std::ranges::min_element(loaded_, {}, [](const auto& entry) {
      return std::pair(entry.second.reference_count, entry.second.last_used);
    });
    if (candidate == loaded_.end() || candidate->second.reference_count > 0 ||
        cell_count > limits_.loaded_cells) {
      throw RequestError(ErrorCode::server_full,
                         fmt::format("the server runs at most {} rooms, with {} cells in total",
                                     limits_.loaded_rooms, limits_.loaded_cells));
    }
    unload_room(candidate->first, make_room_unloaded_error());
  }
}

EventLoop& RoomManager::choose_loop(const std::string& name, Size size) {
  if (closing_.contains(name)) return *closing_.at(name).loop;
  const auto& loops =
      size.get_area() >= RoomExecutors::min_large_cell_count ? executors_.large_room_loops : executors_.loops;
  return **std::ranges::min_element(loops, {}, [&](const EventLoop* loop) { return loaded_cells_[loop]; });
}

void RoomManager::load_room(const RoomSummary& summary, const RoomCreateOptions& create_options,
                            const std::string& client_id) {
  const std::string& name = summary.name;
  ExpectedLog expected{ExpectedLog::Existence::either, summary.metadata->room_id};
  if (summary.metadata->key_hashes) expected.existence = ExpectedLog::Existence::present;
  if (catalog_.get_state(name) == RoomCatalog::RoomState::unwritten) {
    expected.existence = ExpectedLog::Existence::absent;
  }

  EventLoop& loop = choose_loop(name, summary.config.size);
  const auto source = std::make_shared<LiveSource>(
      loop, executors_.source_executors, store_, name, create_options, expected,
      [this, name] { catalog_.mark_written(name); }, client_id);
  const Task on_members_changed = [this, name] { update_connection_count(name); };
  loaded_[name] = {std::make_shared<Room>(name, source, summary.metadata, on_members_changed), summary.config,
                   summary.metadata, 0, now()};
  loaded_cells_[&loop] += summary.config.size.get_area();
  logging::debug("loading a room", {{"room", name}});
}

void RoomManager::unload_room(const std::string& name, const RequestError& reason) {
  unload_room_with(name, [reason](const std::shared_ptr<Room>& room) { room->source->close(reason); });
}

/// `close` runs on the room's thread.
void RoomManager::unload_room_with(const std::string& name,
                                   std::function<void(const std::shared_ptr<Room>&)> close) {
  const auto entry = loaded_.extract(name);
  std::shared_ptr<Room> room = std::move(entry.mapped().room);
  EventLoop& loop = room->get_loop();
  logging::debug("unloading a room", {{"room", room->name}});
  catalog_.set_connection_count(room->name, 0);
  loaded_cells_[&loop] -= entry.mapped().config.size.get_area();
  closing_[room->name] = {&loop, closing_[room->name].count + 1};
  loop.post([this, room = std::move(room), close = std::move(close)] {
    run_guarded([&] { close(room); });
    finish_closing(room->name);
    continue_close_all();
  });
}

RoomRef RoomManager::acquire_reference(LoadedRoom& loaded) {
  ++loaded.reference_count;
  return {loaded.room.get(), [this, room = loaded.room](const Room* /*room*/) {
            const std::lock_guard lock(mutex_);
            const auto found = loaded_.find(room->name);
            if (found == loaded_.end() || found->second.room != room) return;
            --found->second.reference_count;
            found->second.last_used = now();
            catalog_.record_use(room->name);
          }};
}

}  // namespace pond
