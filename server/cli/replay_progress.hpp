#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "cli/status_line.hpp"
#include "sim/geometry.hpp"

namespace pond::cli {

/// Shows replay progress on a terminal, starting after 300 ms.
class ReplayProgress {
 public:
  /// `last` is empty if the final tick is unknown.
  ReplayProgress(Tick first, std::optional<Tick> last);

  /// Reports that `tick` has run. Redraws at most every 100 ms, so it can be called on every tick.
  void update(Tick tick);

 private:
  using Clock = std::chrono::steady_clock;

  Tick first_;
  std::optional<Tick> last_;
  StatusLine status_;
  Clock::time_point start_time_ = Clock::now();
  Clock::time_point next_update_time_ = start_time_ + std::chrono::milliseconds(300);
};

/// Formats a duration in ticks as `1:05` or `2:01:05`.
std::string format_room_time(Tick ticks);

}  // namespace pond::cli
