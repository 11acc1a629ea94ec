#pragma once

#include <algorithm>
#include <chrono>

#include "base/clock.hpp"

namespace pond {

/// A rate limiter that refills `per_second` tokens per second, up to `burst`. Not thread-safe.
class TokenBucket {
 public:
  TokenBucket(double per_second, double burst) : per_second_(per_second), burst_(burst), tokens_(burst) {}

  /// Consumes `cost` tokens if available. A `cost` above `burst` needs a full bucket, and makes it negative.
  bool try_consume(double cost, TimePoint now) {
    refill(now);
    if (tokens_ < std::min(cost, burst_)) return false;
    tokens_ -= cost;
    return true;
  }

  /// Consumes `cost` tokens unconditionally. Returns the time until the balance is back at 0.
  Duration consume(double cost, TimePoint now) {
    refill(now);
    tokens_ -= cost;
    if (tokens_ >= 0) return {};
    return std::chrono::ceil<Duration>(std::chrono::duration<double>(-tokens_ / per_second_));
  }

  /// Returns true if the bucket holds `burst` tokens at `now`.
  bool is_full(TimePoint now) {
    refill(now);
    return tokens_ >= burst_;
  }

 private:
  void refill(TimePoint now) {
    const double elapsed = std::chrono::duration<double>(now - last_refill_).count();
    if (elapsed <= 0) return;  // callers on different threads may pass `now` out of order
    tokens_ = std::min(burst_, tokens_ + per_second_ * elapsed);
    last_refill_ = now;
  }

  double per_second_;
  double burst_;
  double tokens_;
  TimePoint last_refill_;
};

}  // namespace pond
