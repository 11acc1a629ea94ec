#include "replay/replay_registry.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/random.hpp"
#include "room/access_control.hpp"

namespace pond {
namespace {

constexpr std::size_t max_open_replays = 256;
constexpr std::size_t max_open_cells = 1 << 27;
constexpr int max_pending_opens = 256;
constexpr Duration idle_replay_timeout = std::chrono::hours(24);
constexpr std::size_t replay_id_length = 26;           // 130 bits
constexpr WorkUnits min_slow_tick_work = 100'000'000;  // about 10 ms

}  // namespace

void ReplayRegistry::open(OpenRequest request, ResultCallback<OpenResult> callback) {
  if (++pending_open_count_ > max_pending_opens) {
    --pending_open_count_;
    return callback(
        RequestError(ErrorCode::server_full,
                     fmt::format("the server is busy opening other replays (at most {} at once); retry later",
                                 max_pending_opens)));
  }
  const JobPtr job = request.job;
  executors_.source_executors.jobs->start_job(
      job, [this, request = std::move(request), callback = std::move(callback)] {
        const auto open_result = Result<OpenResult>::try_invoke([&] {
          const auto oversize_policy = request.origin.room.empty()
                                           ? ReplayIndex::OversizePolicy::reject
                                           : ReplayIndex::OversizePolicy::rely_on_checkpoints;
          OpenResult result{id_prefix_ + generate_token(replay_id_length),
                            std::make_shared<const ReplayIndex>(request.log, request.log_name,
                                                                oversize_policy, *request.job)};
          const std::lock_guard lock(mutex_);
          evict_until_fits(*result.index);
          add_entry(result.id, result.index,
                    {.tick = request.paused_at.value_or(0), .playing = !request.paused_at}, request.origin,
                    request.job->get_client_id());
          return result;
        });
        --pending_open_count_;
        callback(open_result);
      });
}

void ReplayRegistry::open_looping_replay(const std::string& id, LogSnapshot log, std::string log_name) {
  Job job;
  auto replay = std::make_shared<const ReplayIndex>(std::move(log), std::move(log_name),
                                                    ReplayIndex::OversizePolicy::rely_on_checkpoints, job);
  const std::lock_guard lock(mutex_);
  add_entry(id, std::move(replay), {.loop = true, .locked = true}, {}, {});
}

ReplayRegistry::Entry& ReplayRegistry::get_entry(const std::string& id) {
  const auto found = entries_.find(id);
  if (found == entries_.end()) {
    throw RequestError(ErrorCode::not_found, "there is no such replay; it may have expired");
  }
  return found->second;
}

std::shared_ptr<ReplaySource> ReplayRegistry::get_source(const std::string& id) {
  const std::lock_guard lock(mutex_);
  Entry& entry = get_entry(id);
  entry.last_use_time = executors_.loop.now();
  return {std::make_shared<const Entry>(entry), entry.source.get()};
}

bool ReplayRegistry::contains(const std::string& id) {
  const std::lock_guard lock(mutex_);
  return entries_.contains(id);
}

ReplayRegistry::Origin ReplayRegistry::get_origin(const std::string& id) {
  const std::lock_guard lock(mutex_);
  return get_entry(id).origin;
}

std::set<std::string> ReplayRegistry::list_watched_rooms() {
  std::set<std::string> rooms;
  const std::lock_guard lock(mutex_);
  for (const auto& [id, entry] : entries_) {
    if (!entry.origin.room.empty() && !entry.is_evictable()) rooms.insert(entry.origin.room);
  }
  return rooms;
}

void ReplayRegistry::apply_metadata(const std::string& room, const SharedMetadata& metadata) {
  const std::lock_guard lock(mutex_);
  close_if([&](Entry& entry) {
    if (entry.origin.room != room) return false;
    if (!metadata || revokes_viewing(*entry.origin.metadata, *metadata)) return true;
    entry.origin.metadata = metadata;
    set_suspended(entry, false);
    return false;
  });
}

void ReplayRegistry::suspend_room_histories(const std::string& room) {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, entry] : entries_) {
    if (entry.origin.room == room) set_suspended(entry, true);
  }
}

void ReplayRegistry::set_suspended(const Entry& entry, bool is_suspended) {
  entry.source->get_loop().post(
      [source = entry.source, is_suspended] { source->set_suspended(is_suspended); });
}

void ReplayRegistry::close_idle_replays() {
  const TimePoint now = executors_.loop.now();
  const std::lock_guard lock(mutex_);
  close_if([&](Entry& entry) {
    if (!entry.is_evictable()) entry.last_use_time = now;
    return now - entry.last_use_time > idle_replay_timeout;
  });
}

void ReplayRegistry::close_room_histories(const std::string& room) {
  const std::lock_guard lock(mutex_);
  close_if([&](const Entry& entry) { return entry.origin.room == room; });
}

void ReplayRegistry::close_all() {
  const std::lock_guard lock(mutex_);
  close_if([](const Entry& /*entry*/) { return true; });
}

void ReplayRegistry::add_entry(const std::string& id, std::shared_ptr<const ReplayIndex> replay,
                               PlaybackState playback, Origin origin, const std::string& client_id) {
  const bool is_slow = replay->get_config().size.get_area() >= RoomExecutors::min_large_cell_count ||
                       replay->get_max_tick_work() >= min_slow_tick_work;
  entries_[id] = {
      std::make_shared<ReplaySource>(is_slow ? executors_.slow_loop : executors_.loop,
                                     executors_.source_executors, std::move(replay), playback, client_id),
      std::move(origin), executors_.loop.now()};
}

/// Closes the least recently used replays until `replay` fits.
void ReplayRegistry::evict_until_fits(const ReplayIndex& replay) {
  for (;;) {
    std::size_t replay_count = 1;
    std::size_t cell_count = replay.estimate_memory_cells();
    const Entry* oldest = nullptr;
    for (const auto& [id, entry] : entries_) {
      if (entry.source->is_locked()) continue;
      ++replay_count;
      cell_count += entry.source->get_index()->estimate_memory_cells();
      if (entry.is_evictable() && (oldest == nullptr || entry.last_use_time < oldest->last_use_time)) {
        oldest = &entry;
      }
    }
    if (replay_count <= max_open_replays && cell_count <= max_open_cells) return;
    if (oldest == nullptr) {
      throw RequestError(ErrorCode::server_full,
                         fmt::format("the server plays at most {} replays, with {} cells in total",
                                     max_open_replays, max_open_cells));
    }
    close_if([&](const Entry& entry) { return &entry == oldest; });
  }
}

template <class Predicate>
void ReplayRegistry::close_if(Predicate should_close) {
  for (auto position = entries_.begin(); position != entries_.end();) {
    if (!should_close(position->second)) {
      ++position;
      continue;
    }
    position->second.source->get_loop().post([source = position->second.source] {
      source->close({ErrorCode::not_found, "this replay was closed"});
    });
    position = entries_.erase(position);
  }
}

}  // namespace pond
