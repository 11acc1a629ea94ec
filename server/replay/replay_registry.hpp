#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "replay/replay_source.hpp"
#include "room/room_handle.hpp"

namespace pond {

/// The open replays of a server, by ID. Thread-safe.
class ReplayRegistry {
 public:
  struct Executors {
    EventLoop& loop;                   // only for replays, so that they delay no live room
    EventLoop& slow_loop;              // for replays with slow ticks, so that they delay no other
    SourceExecutors source_executors;  // `jobs` is required
  };

  /// The room whose history a replay is. Both are empty for an uploaded log.
  struct Origin {
    std::string room;
    SharedMetadata metadata;  // the latest known
  };

  struct OpenRequest {
    LogSnapshot log;
    std::string log_name;  // for error messages
    Origin origin;
    std::optional<Tick> paused_at;         // otherwise it plays from the start
    JobPtr job = std::make_shared<Job>();  // its client is also that of the seeks
  };

  struct OpenResult {
    std::string id;
    std::shared_ptr<const ReplayIndex> index;
  };

  /// Every generated ID begins with `id_prefix`.
  explicit ReplayRegistry(Executors executors, std::string id_prefix = {})
      : executors_(std::move(executors)), id_prefix_(std::move(id_prefix)) {}

  /// Indexes the log as a job. The random ID in the result grants viewing and playback control.
  void open(OpenRequest request, ResultCallback<OpenResult> callback);

  /// Opens a permanent replay under `id` that loops and has no playback control. Blocks.
  void open_looping_replay(const std::string& id, LogSnapshot log, std::string log_name);

  /// Throws `RequestError` for an unknown `id`. The replay stays open while the result is held.
  std::shared_ptr<ReplaySource> get_source(const std::string& id);

  bool contains(const std::string& id);

  /// Throws `RequestError` for an unknown `id`.
  Origin get_origin(const std::string& id);

  /// The rooms whose histories have viewers.
  std::set<std::string> list_watched_rooms();

  /// Closes the room's histories if `metadata` revokes view access, or is null because the room was deleted.
  /// Otherwise resumes them.
  void apply_metadata(const std::string& room, const SharedMetadata& metadata);

  /// Pauses the room's histories until `apply_metadata`, because its metadata cannot be read.
  void suspend_room_histories(const std::string& room);

  /// Closes the replays that have had no viewer for 24 hours.
  void close_idle_replays();
  void close_room_histories(const std::string& room);
  void close_all();

 private:
  struct Entry {
    std::shared_ptr<ReplaySource> source;
    Origin origin;
    TimePoint last_use_time;
    std::shared_ptr<const int> reference_token =
        std::make_shared<const int>();  // shared with each result of `get_source`

    bool is_evictable() const { return reference_token.use_count() == 1 && !source->is_locked(); }
  };

  // These require `mutex_` to be held.
  void add_entry(const std::string& id, std::shared_ptr<const ReplayIndex> replay, PlaybackState playback,
                 Origin origin, const std::string& client_id);
  Entry& get_entry(const std::string& id);
  static void set_suspended(const Entry& entry, bool is_suspended);
  void evict_until_fits(const ReplayIndex& replay);
  template <class Predicate>
  void close_if(Predicate should_close);

  Executors executors_;
  std::string id_prefix_;
  std::atomic<int> pending_open_count_ = 0;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace pond
