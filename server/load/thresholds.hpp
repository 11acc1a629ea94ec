#pragma once

#include "load/run_result.hpp"

namespace pond::load {

/// The pass criteria of a run. An empty threshold is not checked.
struct Thresholds {
  std::optional<double> latency_p50_ms;
  std::optional<double> latency_p95_ms;
  std::optional<double> latency_p99_ms;
  std::optional<double> latency_max_ms;
  std::optional<double> frame_gap_p99_ms;
  std::optional<double> join_p99_ms;
  std::optional<double> frames_per_second;  // the only lower bound
  std::optional<double> late_ticks_percent;
  std::uint64_t errors = 0;

  bool operator==(const Thresholds&) const = default;
};

/// A run and the thresholds that it violated.
struct Evaluation {
  RunResult result;
  std::vector<std::string> violations;  // one message per threshold

  bool has_passed() const { return violations.empty(); }
};

/// Checks `result` against `thresholds`. A threshold on an unmeasured value counts as violated.
Evaluation evaluate_thresholds(RunResult result, const Thresholds& thresholds);

/// Returns the largest value in [1, `limit`] for which `run_trial` returns true, to within 10%, or 0 if there
/// is none. Doubles from `first`, then bisects. An empty result from `run_trial` ends the search.
int search_max_passing(int first, int limit, const std::function<std::optional<bool>(int)>& run_trial);

}  // namespace pond::load
