#pragma once

#include "load/load_config.hpp"
#include "load/load_stats.hpp"
#include "load/test_rooms.hpp"

namespace pond::load {

/// Measurements over about 1 s of a run.
struct TimelineSample {
  double seconds = 0;  // from the start of the ramp to the end of the interval
  bool is_ramp = false;
  std::size_t connected_count = 0;
  double frames_per_second = 0;  // divided by the final number of healthy bots
  double megabits_per_second = 0;
  std::optional<double> latency_p50_ms;
  std::optional<double> latency_p99_ms;
  std::uint64_t errors = 0;  // cumulative
};

/// The measurements of one run.
struct RunResult {
  LoadConfig config;
  LoadStats stats;
  std::vector<TimelineSample> timeline;
  bool was_interrupted = false;

  // At full load.
  double seconds = 0;
  std::optional<double> frames_per_second;  // per healthy bot
  double megabits_per_second = 0;
  std::size_t connected_at_end = 0;
  std::optional<TickCounts> server_ticks;

  std::size_t latency_observer_count = 0;
  std::size_t checked_bot_count = 0;
  std::uint64_t checked_frame_count = 0;
  int max_error_levels = 0;

  std::size_t thread_count = 0;
  double max_thread_utilization = 0;  // as a fraction of one core

  /// Whether the load generator's own delays are large enough to distort the measurements.
  bool is_generator_bottleneck() const {
    return max_thread_utilization > 0.9 ||
           stats.generator_lag.get_quantile_ms(0.99) > 1000.0 / ticks_per_second;
  }
};

}  // namespace pond::load
