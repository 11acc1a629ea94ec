#pragma once

#include "async/job.hpp"
#include "protocol/server_message.hpp"
#include "storage/log_snapshot.hpp"

namespace pond {

/// A stored room's scan is cached each time its log grows by this much, which takes about 100 ms to parse.
inline constexpr std::uint64_t timeline_interval_bytes = 2 << 20;

/// Statistics of a log, computed without simulating it.
struct LogSummary {
  Timeline timeline;            // up to its last line
  double min_work = 0;          // work units of its commands and rain, excluding fading waves
  WorkUnits max_tick_work = 0;  // of the commands in one tick
  std::optional<std::string> warning;
};

/// Reads `log` to the end. For a stored room it resumes from the cached timeline, and extends that even if
/// `job` is cancelled. Throws a `RequestError` for an invalid line; `name` is for its message.
LogSummary scan_log(const LogSnapshot& log, const std::string& name, Job& job);

}  // namespace pond
