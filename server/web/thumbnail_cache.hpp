#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <string>

#include "base/shared_buffer.hpp"

namespace pond::web {

/// Recent PNG files of rooms that are not loaded. Past 32 MiB the oldest is evicted. Thread-safe.
class ThumbnailCache {
 public:
  /// Returns null if `key` is not cached.
  SharedText find(const std::string& key) {
    const std::lock_guard lock(mutex_);
    const auto found = images_.find(key);
    return found == images_.end() ? nullptr : found->second;
  }

  void insert(const std::string& key, const SharedText& image) {
    const std::lock_guard lock(mutex_);
    if (!images_.emplace(key, image).second) return;
    keys_.push_back(key);
    for (used_bytes_ += image->size() + overhead_bytes; used_bytes_ > max_bytes; keys_.pop_front()) {
      used_bytes_ -= images_.extract(keys_.front()).mapped()->size() + overhead_bytes;
    }
  }

 private:
  static constexpr std::size_t max_bytes = 32 << 20;
  static constexpr std::size_t overhead_bytes = 400;  // of each entry

  std::mutex mutex_;
  std::map<std::string, SharedText> images_;
  std::deque<std::string> keys_;  // oldest first
  std::size_t used_bytes_ = 0;
};

}  // namespace pond::web
