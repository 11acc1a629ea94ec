#include "load/latency_meter.hpp"

#include <algorithm>

namespace pond::load {
namespace {

// An acknowledgement later than this is matched to the oldest retained frame, which overestimates latency.
constexpr std::size_t max_frame_timestamps = 5 * ticks_per_second;

}  // namespace

void LatencyMeter::record_splash(const AcknowledgedSplash& splash, LoadStats& stats) {
  const auto first_frame =
      std::partition_point(frame_timestamps_.begin(), frame_timestamps_.end(),
                           [&](const FrameTimestamp& frame) { return frame.tick < splash.tick; });
  first_frame == frame_timestamps_.end() ? pending_splashes_.push_back(splash)
                                         : stats.latency.add(first_frame->time - splash.scheduled);
}

void LatencyMeter::record_frame(Tick tick, TimePoint now, LoadStats& stats) {
  if (frame_timestamps_.size() == max_frame_timestamps) frame_timestamps_.pop_front();
  frame_timestamps_.push_back({tick, now});
  std::erase_if(pending_splashes_, [&](const AcknowledgedSplash& splash) {
    if (splash.tick <= tick) stats.latency.add(now - splash.scheduled);
    return splash.tick <= tick;
  });
}

std::size_t LatencyMeter::discard_pending(TimePoint now, LoadStats& stats) {
  for (const AcknowledgedSplash& splash : pending_splashes_) stats.latency.add(now - splash.scheduled);
  frame_timestamps_.clear();
  return std::exchange(pending_splashes_, {}).size();
}

}  // namespace pond::load
