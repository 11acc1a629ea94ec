#include "load/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace pond::load {
namespace {

// A bucket index is a small float: an exponent, and the leading bits of the sample.
constexpr std::uint64_t leading_bits = 7;
constexpr std::uint64_t buckets_per_octave = 1 << (leading_bits - 1);

std::size_t get_bucket_index(std::uint64_t microseconds) {
  const std::uint64_t shift =
      std::max<std::uint64_t>(std::bit_width(microseconds), leading_bits) - leading_bits;
  return shift * buckets_per_octave + (microseconds >> shift);
}

std::uint64_t get_bucket_upper_bound(std::size_t bucket) {
  const std::uint64_t shift = std::max<std::uint64_t>(bucket / buckets_per_octave, 1) - 1;
  return ((bucket - shift * buckets_per_octave + 1) << shift) - 1;
}

}  // namespace

void Histogram::add(Duration sample) {
  const auto microseconds = static_cast<std::uint64_t>(
      std::chrono::ceil<std::chrono::microseconds>(std::max(sample, Duration{})).count());
  const std::size_t bucket = get_bucket_index(microseconds);
  if (bucket >= buckets_.size()) buckets_.resize(bucket + 1);
  ++buckets_[bucket];
  ++count_;
  max_microseconds_ = std::max(max_microseconds_, microseconds);
}

void Histogram::merge(const Histogram& other) {
  buckets_.resize(std::max(buckets_.size(), other.buckets_.size()));
  for (std::size_t i = 0; i < other.buckets_.size(); ++i) buckets_[i] += other.buckets_[i];
  count_ += other.count_;
  max_microseconds_ = std::max(max_microseconds_, other.max_microseconds_);
}

double Histogram::get_quantile_ms(double fraction) const {
  const auto rank =
      static_cast<std::uint64_t>(std::max(1.0, std::ceil(fraction * static_cast<double>(count_))));
  std::uint64_t cumulative_count = 0;
  for (std::size_t i = 0; i < buckets_.size(); ++i) {
    cumulative_count += buckets_[i];
    if (cumulative_count >= rank) {
      return static_cast<double>(std::min(get_bucket_upper_bound(i), max_microseconds_)) / 1000;
    }
  }
  return 0;
}

}  // namespace pond::load
