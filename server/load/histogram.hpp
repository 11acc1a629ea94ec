#pragma once

#include <cstdint>
#include <vector>

#include "async/event_loop.hpp"

namespace pond::load {

/// A log-linear histogram of durations from 1 us to days. Quantiles are never underestimated, and
/// overestimated by at most 1/64. The maximum is exact. Not thread-safe.
class Histogram {
 public:
  void add(Duration sample);
  void merge(const Histogram& other);

  std::uint64_t get_count() const { return count_; }

  /// Returns the quantile `fraction` (0 to 1) in milliseconds, or 0 if there are no samples.
  double get_quantile_ms(double fraction) const;

 private:
  std::vector<std::uint64_t> buckets_;
  std::uint64_t count_ = 0;
  std::uint64_t max_microseconds_ = 0;
};

}  // namespace pond::load
