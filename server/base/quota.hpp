#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

namespace pond {

/// A non-blocking counting semaphore with RAII permits. Thread-safe.
class Quota {
 public:
  /// Releases its amount when the last copy is destroyed. It may outlive the quota.
  using Permit = std::shared_ptr<const void>;

  explicit Quota(std::size_t limit) : limit_(limit) {}

  /// Returns null if `amount` more would exceed the limit.
  Permit try_acquire(std::size_t amount = 1) {
    // Compare-and-swap, because adding and then undoing could make a concurrent smaller request fail.
    std::size_t used_before = *used_;
    do {
      if (amount > limit_ - used_before) return nullptr;
    } while (!used_->compare_exchange_weak(used_before, used_before + amount));
    return {this, [used = used_, amount](const void* /*quota*/) { *used -= amount; }};
  }

  std::size_t get_limit() const { return limit_; }
  std::size_t get_used() const { return *used_; }

 private:
  std::size_t limit_;
  std::shared_ptr<std::atomic<std::size_t>> used_ = std::make_shared<std::atomic<std::size_t>>(0);
};

}  // namespace pond
