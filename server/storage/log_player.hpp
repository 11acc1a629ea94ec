#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "sim/cost_model.hpp"
#include "sim/pond.hpp"
#include "storage/log_reader.hpp"

namespace pond {

/// A pond's state at a position in its log, from which playback can resume.
struct Checkpoint {
  PondState state;
  LogPosition position;  // of the first line not yet played
  Tick last_line_tick = 0;
};

struct LogPlayerOptions {
  /// Compares each hash line with the state, and throws at the first mismatch.
  bool verify = false;

  /// The player throws `too_large` when its total work exceeds this.
  WorkUnits work_limit = std::numeric_limits<WorkUnits>::max();
};

/// Returns the work of one tick of a pond that is not at rest, excluding commands.
WorkUnits estimate_tick_work(Size pond, const PondSettings& settings);

/// Applies a log to a pond, for recovery, replay and export. Calls may block on the log. Not thread-safe.
class LogPlayer {
 public:
  explicit LogPlayer(LogReader reader, LogPlayerOptions options = {}, std::optional<Checkpoint> start = {});

  /// Returns whether the log's last tick has run.
  bool is_finished() const;

  /// Returns whether every line has been played. A log without an end line then still has its last waves to
  /// fade.
  bool is_at_end_of_log() const { return !next_line_; }

  /// Runs the next tick with its commands. Throws a `RequestError` for an invalid log or excess work.
  TickResult run_tick();

  /// Skips the ticks before `limit` in which the pond is at rest and has no commands.
  void skip_idle_ticks(Tick limit = std::numeric_limits<Tick>::max());

  Checkpoint create_checkpoint() const {
    return {pond_.get_state(), reader_.get_last_position(), last_line_tick_};
  }

  const Pond& get_pond() const { return pond_; }
  const LogReader& get_reader() const { return reader_; }
  WorkUnits get_work_done() const { return work_; }
  std::uint64_t get_command_count() const { return command_count_; }
  std::uint64_t get_checked_hash_count() const { return checked_hash_count_; }

  void remove_work_limit() { options_.work_limit = LogPlayerOptions{}.work_limit; }

 private:
  struct RecordedHash {
    std::uint64_t hash;
    std::uint64_t line;
  };

  void read_tick_lines(Tick tick);
  void charge_work(WorkUnits work);
  void verify_hash(const RecordedHash& recorded, Tick tick);

  LogReader reader_;
  LogPlayerOptions options_;
  Pond pond_;
  std::optional<LogLine> next_line_;
  Tick last_line_tick_ = 0;
  bool has_end_line_ = false;
  std::vector<Command> commands_;     // of the tick in progress
  std::vector<RecordedHash> hashes_;  // of the tick in progress
  WorkUnits work_ = 0;
  std::uint64_t command_count_ = 0;
  std::uint64_t checked_hash_count_ = 0;
  std::optional<Tick> last_verified_tick_;
};

}  // namespace pond
