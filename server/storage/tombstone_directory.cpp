#include "storage/tombstone_directory.hpp"

#include <set>

#include <fcntl.h>

#include "storage/file.hpp"

namespace pond {
namespace fs = std::filesystem;

TombstoneDirectory::TombstoneDirectory(fs::path directory, std::size_t max_count)
    : directory_(std::move(directory)), max_count_(max_count) {
  if (!fs::exists(directory_)) return;
  std::set<std::pair<fs::file_time_type, std::string>> by_time;
  for (const fs::directory_entry& file : fs::directory_iterator(directory_)) {
    by_time.emplace(file.last_write_time(), file.path().filename());
  }
  for (const auto& [time, room] : by_time) insert_name(room);
}

bool TombstoneDirectory::contains(const std::string& room) const {
  const std::lock_guard lock(mutex_);
  return sequence_by_name_.contains(room);
}

std::vector<std::string> TombstoneDirectory::list() const {
  std::vector<std::string> rooms;
  const std::lock_guard lock(mutex_);
  for (const auto& [sequence, room] : name_by_sequence_) rooms.push_back(room);
  return rooms;
}

void TombstoneDirectory::add(const std::string& room) {
  std::unique_lock lock(mutex_);
  insert_name(room);  // first, so that the name stays closed until a restart even if the disk fails
  while (name_by_sequence_.size() > max_count_) {
    const std::string oldest = name_by_sequence_.begin()->second;
    lock.unlock();
    remove(oldest);
    lock.lock();
  }
  lock.unlock();
  if (fs::create_directory(directory_)) sync_directory(directory_.parent_path());
  File(directory_ / room, O_WRONLY | O_CREAT | O_TRUNC).sync();
  sync_directory(directory_);
}

void TombstoneDirectory::remove(const std::string& room) {
  if (!contains(room)) return;
  fs::remove(directory_ / room);
  const std::lock_guard lock(mutex_);
  erase_name(room);
}

void TombstoneDirectory::insert_name(const std::string& room) {
  erase_name(room);
  sequence_by_name_[room] = next_sequence_;
  name_by_sequence_[next_sequence_++] = room;
}

void TombstoneDirectory::erase_name(const std::string& room) {
  if (const auto entry = sequence_by_name_.extract(room)) name_by_sequence_.erase(entry.mapped());
}

}  // namespace pond
