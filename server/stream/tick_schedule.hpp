#pragma once

#include <algorithm>
#include <chrono>

#include "async/event_loop.hpp"
#include "sim/geometry.hpp"

namespace pond {

/// Computes when each tick is due. All times derive from one origin, so rounding errors do not accumulate.
class TickSchedule {
 public:
  /// After a stall, at most this many overdue ticks (100 ms) run, and the remaining time is dropped.
  static constexpr Tick max_overdue_ticks = 6;

  /// `tick` is due at `time`, and later ones follow at `speed` times 60 per second.
  void start(Tick tick, TimePoint time, double speed = 1) {
    first_tick_ = tick;
    first_time_ = time;
    period_ = Period(1 / speed);
  }

  /// Advances the schedule by `count` ticks that take no time.
  void skip_ticks(Tick count) { first_tick_ += count; }

  TimePoint get_due_time(Tick tick) const {
    return first_time_ + std::chrono::ceil<Duration>(static_cast<double>(tick - first_tick_) * period_);
  }

  /// The first tick that is not yet due.
  Tick get_first_tick_after(TimePoint now) const {
    Tick tick = first_tick_ + std::max<Tick>(0, static_cast<Tick>((now - first_time_) / period_) - 1);
    while (get_due_time(tick) <= now) ++tick;
    return tick;
  }

  /// Returns the number of ticks to run now, starting at `next_tick`. Drops the excess time of a stall.
  Tick consume_due_ticks(Tick next_tick, TimePoint now) {
    if (now - get_due_time(next_tick) > max_stall_duration) {
      // An integer number of ticks, so that later ticks keep their phase.
      skip_ticks(std::min<Tick>(0, next_tick + max_overdue_ticks + 1 - get_first_tick_after(now)));
    }
    return std::max<Tick>(0, get_first_tick_after(now) - next_tick);
  }

 private:
  using Period = std::chrono::duration<double, std::ratio<1, ticks_per_second>>;

  static constexpr Duration max_stall_duration = std::chrono::ceil<Duration>(Period(max_overdue_ticks));

  Tick first_tick_ = 0;
  TimePoint first_time_;
  Period period_{1};
};

}  // namespace pond
