#pragma once

#include <atomic>
#include <string>

#include "storage/room_store.hpp"

namespace pond {

/// A room's state after its log, and the position for the next append.
struct RecoveredLog {
  RecoveredRoom room;
  LogPosition end;             // of the valid lines
  bool lacks_newline = false;  // the last valid line has no newline
};

/// Calls `run_next_tick`, which advances `player`, until it returns false. For a stored room it saves
/// checkpoints at intervals and when `job` is cancelled. Returns the work since the last one.
WorkUnits play_with_checkpoints(const LogPlayer& player, const LogSnapshot& log, const Job& job,
                                const std::function<bool()>& run_next_tick);

/// Plays a stored room's log from its latest checkpoint and verifies each hash line. Blocks. Throws a
/// `RequestError` for an invalid log, or when `job` is cancelled.
RecoveredLog recover_log(const LogSnapshot& log, Job& job);

/// Returns the log's name for messages, which must not reveal the data directory.
inline std::string get_log_name(const std::string& room) {
  return "rooms/" + room + "/log.jsonl";
}

}  // namespace pond
