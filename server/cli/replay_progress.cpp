#include "cli/replay_progress.hpp"

#include <fmt/format.h>

namespace pond::cli {

ReplayProgress::ReplayProgress(Tick first, std::optional<Tick> last) : first_(first), last_(last) {}

void ReplayProgress::update(Tick tick) {
  if (!status_.is_visible()) return;
  const Clock::time_point now = Clock::now();
  if (now < next_update_time_) return;
  next_update_time_ = now + std::chrono::milliseconds(100);

  std::string line = fmt::format("tick {}", tick);
  if (last_ && first_ < tick && tick <= *last_) {
    const double completed_fraction =
        static_cast<double>(tick - first_) / static_cast<double>(*last_ - first_);
    const double remaining_seconds = std::chrono::duration<double>(now - start_time_).count() *
                                     (1 - completed_fraction) / completed_fraction;
    line += fmt::format(" of {}, {:.0f}%, {} left", *last_, 100 * completed_fraction,
                        format_room_time(static_cast<Tick>(remaining_seconds * ticks_per_second)));
  }
  status_.show(line);
}

std::string format_room_time(Tick ticks) {
  const Tick seconds = (ticks + ticks_per_second / 2) / ticks_per_second;
  if (seconds < 3600) return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

}  // namespace pond::cli
