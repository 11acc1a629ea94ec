#pragma once

#include <deque>
#include <vector>

#include "load/load_stats.hpp"
#include "sim/geometry.hpp"

namespace pond::load {

/// A splash that the server has acknowledged.
struct AcknowledgedSplash {
  TimePoint scheduled;  // the scheduled send time, even if the send was late
  Tick tick = 0;
};

/// Measures the time from each splash to one bot's first frame of that tick or a later one. Frames do not
/// wait for storage, so the frame and the acknowledgement may arrive in either order. Samples go to `stats`.
class LatencyMeter {
 public:
  void record_splash(const AcknowledgedSplash& splash, LoadStats& stats);
  void record_frame(Tick tick, TimePoint now, LoadStats& stats);

  /// Records each splash that has no frame yet at its current age, and returns their count.
  std::size_t discard_pending(TimePoint now, LoadStats& stats);

 private:
  struct FrameTimestamp {
    Tick tick;
    TimePoint time;
  };

  std::deque<FrameTimestamp> frame_timestamps_;  // the most recent, in tick order
  std::vector<AcknowledgedSplash> pending_splashes_;
};

}  // namespace pond::load
