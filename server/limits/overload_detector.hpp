#pragma once

#include <atomic>

#include "base/clock.hpp"
#include "base/request_error.hpp"

namespace pond {

/// Detects that the server's own work exceeds its threads. Late ticks alone do not show that: another process
/// may have had the CPU, and rejecting clients would not help.
class OverloadDetector {
 public:
  /// Running totals at one time.
  struct Sample {
    TimePoint time;
    Duration cpu_time{};  // of all rooms' threads, divided by `--threads`
    double late_ticks = 0;
  };

  /// `max_load` is the fraction of the threads' time above which late ticks mean overload.
  explicit OverloadDetector(double max_load) : max_load_(max_load) {}

  /// Call it about once a second, from one thread. Returns whether `is_overloaded` changed.
  bool add_sample(const Sample& sample) {
    const double load =
        std::chrono::duration<double>(sample.cpu_time - previous_.cpu_time) / (sample.time - previous_.time);
    const bool exceeds_limit = load >= max_load_ && sample.late_ticks > previous_.late_ticks;
    previous_ = sample;
    overloaded_sample_count_ = exceeds_limit ? overloaded_sample_count_ + 1 : 0;
    const bool is_overloaded_now = overloaded_sample_count_ >= min_overloaded_samples ||
                                   (is_overloaded_ && load >= recovery_ratio * max_load_);
    return is_overloaded_.exchange(is_overloaded_now) != is_overloaded_now;
  }

  /// Thread-safe.
  bool is_overloaded() const { return is_overloaded_; }

 private:
  static constexpr double recovery_ratio = 0.9;
  static constexpr int min_overloaded_samples = 2;

  double max_load_;
  Sample previous_;
  int overloaded_sample_count_ = 0;
  std::atomic<bool> is_overloaded_ = false;
};

inline RequestError make_overload_error() {
  return {ErrorCode::server_full, "the server is overloaded; try again soon"};
}

}  // namespace pond
