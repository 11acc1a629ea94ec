#include "load/thresholds.hpp"

#include <fmt/format.h>

namespace pond::load {

Evaluation evaluate_thresholds(RunResult result, const Thresholds& thresholds) {
  std::vector<std::string> violations;
  const auto check = [&](std::string_view metric_name, std::optional<double> value,
                         std::optional<double> bound, bool is_lower_bound = false) {
    if (!bound || (value && (is_lower_bound ? *value >= *bound : *value <= *bound))) return;
    violations.push_back(value ? fmt::format("{} is {:.1f}, {} {}", metric_name, *value,
                                             is_lower_bound ? "below" : "above", *bound)
                               : fmt::format("{} could not be measured", metric_name));
  };
  const auto get_quantile = [](const Histogram& times, double fraction) {
    return times.get_count() > 0 ? std::optional(times.get_quantile_ms(fraction)) : std::nullopt;
  };
  const LoadStats& stats = result.stats;
  check("latency p50 in ms", get_quantile(stats.latency, 0.5), thresholds.latency_p50_ms);
  check("latency p95 in ms", get_quantile(stats.latency, 0.95), thresholds.latency_p95_ms);
  check("latency p99 in ms", get_quantile(stats.latency, 0.99), thresholds.latency_p99_ms);
  check("max latency in ms", get_quantile(stats.latency, 1), thresholds.latency_max_ms);
  check("frame gap p99 in ms", get_quantile(stats.frame_gap, 0.99), thresholds.frame_gap_p99_ms);
  check("join time p99 in ms", get_quantile(stats.join, 0.99), thresholds.join_p99_ms);
  check("the frame rate", result.frames_per_second, thresholds.frames_per_second, /*is_lower_bound=*/true);
  const auto& ticks = result.server_ticks;
  check("the percentage of late ticks",
        ticks ? std::optional(100 * ticks->late / std::max(ticks->all, 1.0)) : std::nullopt,
        thresholds.late_ticks_percent);

  if (stats.get_error_count() > thresholds.errors) {
    violations.push_back(
        fmt::format("the number of errors is {}, above {}", stats.get_error_count(), thresholds.errors));
  }
  // These fail the run regardless of `thresholds.errors`.
  if (stats.frame_count == 0) violations.emplace_back("no frames arrived");
  if (stats.errors.contains("wrong_picture") || stats.errors.contains("bad_frame")) {
    violations.emplace_back("some frames were invalid or incorrect");
  }
  if (result.was_interrupted) violations.emplace_back("the run was interrupted");
  return {std::move(result), std::move(violations)};
}

int search_max_passing(int first, int limit, const std::function<std::optional<bool>(int)>& run_trial) {
  int max_passed = 0;
  int min_failed = limit + 1;
  for (int count = std::clamp(first, 1, limit);;
       count = min_failed > limit ? std::min(2 * max_passed, limit) : (max_passed + min_failed) / 2) {
    const std::optional<bool> has_passed = run_trial(count);
    if (!has_passed) return max_passed;
    (*has_passed ? max_passed : min_failed) = count;
    if (max_passed == limit ||
        (min_failed <= limit && min_failed - max_passed <= std::max(1, max_passed / 10)))
      return max_passed;
  }
}

}  // namespace pond::load
