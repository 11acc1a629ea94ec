#pragma once

#include <map>
#include <mutex>
#include <utility>

#include "base/quota.hpp"

namespace pond {

/// Limits the number of distinct keys in use, and their total size. A key counts once, however many permits
/// for it exist. Thread-safe.
template <class Key>
class KeyedQuota {
 public:
  KeyedQuota(std::size_t max_count, std::size_t max_size) : count_(max_count), size_(max_size) {}

  /// Returns null if a new `key` would exceed `max_count` or `max_size`. It counts as `count` keys.
  Quota::Permit try_acquire(const Key& key, std::size_t size, std::size_t count = 1) {
    const std::lock_guard lock(mutex_);
    std::erase_if(permits_, [](const auto& entry) { return entry.second.expired(); });
    if (auto shared = permits_[key].lock()) return shared;
    const auto permits = std::make_shared<const std::pair<Quota::Permit, Quota::Permit>>(
        count_.try_acquire(count), size_.try_acquire(size));
    if (!permits->first || !permits->second) return nullptr;
    permits_[key] = permits;
    return permits;
  }

  std::size_t get_max_count() const { return count_.get_limit(); }
  std::size_t get_max_size() const { return size_.get_limit(); }

 private:
  Quota count_;
  Quota size_;
  std::mutex mutex_;
  std::map<Key, Quota::Permit::weak_type> permits_;
};

}  // namespace pond
