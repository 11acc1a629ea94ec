#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace pond {

/// The names of deleted rooms, as one empty file each, and in memory. Thread-safe, but `add` and
/// `remove` block on the disk and throw `std::system_error`.
class TombstoneDirectory {
 public:
  /// Loads `directory`. Beyond `max_count` names, `add` evicts the oldest.
  TombstoneDirectory(std::filesystem::path directory, std::size_t max_count);

  bool contains(const std::string& room) const;

  /// Returns the names, oldest first.
  std::vector<std::string> list() const;

  /// Returns when the tombstone is durable.
  void add(const std::string& room);
  void remove(const std::string& room);

 private:
  // These require `mutex_`.
  void insert_name(const std::string& room);
  void erase_name(const std::string& room);

  std::filesystem::path directory_;
  std::size_t max_count_;
  mutable std::mutex mutex_;  // never held during I/O
  std::map<std::string, std::uint64_t> sequence_by_name_;
  std::map<std::uint64_t, std::string> name_by_sequence_;
  std::uint64_t next_sequence_ = 0;
};

}  // namespace pond
