#pragma once

#include <span>
#include <string>

#include "sim/pond.hpp"
#include "storage/room_store.hpp"

namespace pond {

/// Writes a live room's commands, hashes and checkpoints to the store. Use it only on the room's thread.
class Recorder {
 public:
  /// `preamble` is the start of a log that does not exist yet. It is written with the first command, so that
  /// viewing a room stores nothing. `on_log_lost` is called, on any thread, when a failed write may have left
  /// the log inconsistent with the pond.
  Recorder(
      RoomStore& store, std::string room, std::string preamble, const Pond& pond,
      WorkUnits work_since_checkpoint, Task on_log_lost = [] {});

  /// Appends the commands of the tick that just ran, and calls `callback` once they are stored.
  void append_commands(const Pond& pond, std::span<const Command> commands, ResultCallback<> callback);

  /// Appends a hash or a checkpoint if one is due. Call it after every tick.
  void on_tick(const Pond& pond, const TickResult& tick_result);

  /// Records the tick at which the room clock stopped, so that the room resumes at the next tick.
  void on_stop(const Pond& pond) { append_hash(pond, false); }

  /// Appends the final hash, and a checkpoint if that makes the next load faster.
  void close(const Pond& pond);

  /// Passes the log so far to `callback` as a playable file, which ends with a hash and the end line.
  void read(const Pond& pond, const ResultCallback<LogSnapshot>& callback) const;

  bool has_log() const { return preamble_.empty(); }
  std::uint64_t get_appended_bytes() const { return appended_bytes_; }

 private:
  void append_hash(const Pond& pond, bool with_checkpoint);

  RoomStore& store_;
  std::string room_;
  std::string preamble_;
  Tick last_hash_tick_;
  Tick steps_since_hash_ = 0;
  WorkUnits work_since_checkpoint_;
  std::uint64_t appended_bytes_ = 0;
  Task on_log_lost_;
};

}  // namespace pond
