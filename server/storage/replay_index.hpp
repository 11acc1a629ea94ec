#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "async/job.hpp"
#include "protocol/server_message.hpp"
#include "storage/room_store.hpp"

namespace pond {

/// A complete log with its timeline, and checkpoints for seeking. Those of a stored room are in its
/// `CheckpointStore`, and any other log's are in memory. Immutable, so thread-safe.
class ReplayIndex {
 public:
  /// How to handle a log that needs more than `max_work`.
  enum class OversizePolicy { reject, rely_on_checkpoints };

  /// About half a minute of one core: seven hours of moving water at 480x270.
  static constexpr WorkUnits max_work = 250'000'000'000;

  /// Plays the whole log, unless it is a stored room's. This and `create_player_at` block, and throw a
  /// `RequestError` for an invalid log, for excess work, and when `job` is cancelled.
  ReplayIndex(LogSnapshot snapshot, std::string name, OversizePolicy oversize_policy, Job& job);

  /// Returns a player that has just run `tick`, or the last tick. From a nearby checkpoint that takes 100 ms.
  LogPlayer create_player_at(Tick tick, const Job& job) const;

  LogReader create_reader() const { return {snapshot_.bytes, name_}; }
  const PondConfig& get_config() const { return config_; }
  const Timeline& get_timeline() const { return timeline_; }
  WorkUnits get_max_tick_work() const { return max_tick_work_; }  // of commands
  const std::optional<std::string>& get_warning() const { return warning_; }

  /// Returns its memory use, as the cell count of a live room that uses as much.
  std::size_t estimate_memory_cells() const;

 private:
  void build_checkpoints(const Job& job);

  LogSnapshot snapshot_;
  std::string name_;
  PondConfig config_;
  Timeline timeline_;
  WorkUnits max_tick_work_ = 0;
  std::optional<std::string> warning_;
  std::vector<Checkpoint> checkpoints_;  // sorted by tick
};

}  // namespace pond
