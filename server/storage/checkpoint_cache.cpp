#include "storage/checkpoint_cache.hpp"

#include <charconv>
#include <limits>

#include <fcntl.h>

#include "base/logging.hpp"
#include "storage/file.hpp"

namespace pond {
namespace fs = std::filesystem;
namespace {

constexpr std::int64_t min_file_bytes = 4096;           // a file takes a whole block
constexpr std::uint64_t reserved_log_bytes = 64 << 20;  // on a nearly full disk

}  // namespace

CheckpointCache::CheckpointCache(fs::path directory, std::uint64_t budget_bytes, RoomPredicate has_room)
    : directory_(std::move(directory)), budget_bytes_(budget_bytes), has_room_(std::move(has_room)) {
  std::error_code missing;
  for (const fs::directory_entry& file : fs::directory_iterator(directory_, missing)) {
    const std::string suffix = file.path().extension();
    Key key{file.path().stem(), 0};
    if (!suffix.empty()) std::from_chars(&suffix[1], suffix.data() + suffix.size(), key.second);
    if (file.is_regular_file() && key.second >= 0 && get_path(key) == file.path()) {
      add(key, {static_cast<std::int64_t>(file.file_size()), file.last_write_time()}, {});
    }
  }
  shrink_to_budget();
}

void CheckpointCache::write_entry(const std::string& series, const Entry& entry,
                                  const std::string& client_id) {
  const Key key{series, entry.position};
  const std::uint64_t size = entry.bytes.size();
  try {
    fs::create_directories(directory_);
    if (size > budget_bytes_ || fs::space(directory_).available < size + reserved_log_bytes) return;
    {
      const std::lock_guard lock(mutex_);
      add(key, {std::ssize(entry.bytes), fs::file_time_type::clock::now()}, client_id);
      shrink_to_budget();
      if (!files_.contains(key)) return;
    }
    File(get_path(key), O_WRONLY | O_CREAT | O_TRUNC).write_at(0, entry.bytes);
    if (has_room_ && !has_room_(get_room_name(series))) remove(get_room_name(series));
    const std::lock_guard lock(mutex_);
    if (!files_.contains(key)) fs::remove(get_path(key));  // evicted during the write
  } catch (const std::system_error& error) {
    logging::warning("cannot write a checkpoint", {{"cause", error.what()}});
  }
}

std::optional<CheckpointStore::Entry> CheckpointCache::read_entry(const std::string& series,
                                                                  std::int64_t after, std::int64_t until) {
  std::unique_lock lock(mutex_);
  const auto above = files_.upper_bound({series, until});
  if (above == files_.begin() || std::prev(above)->first <= Key{series, after}) return std::nullopt;
  const Key key = std::prev(above)->first;
  lock.unlock();
  try {
    return Entry{key.second, read_file(get_path(key))};
  } catch (const std::system_error& error) {
    logging::debug("cannot read a checkpoint", {{"cause", error.what()}});
    return Entry{key.second, {}};
  }
}

void CheckpointCache::remove(const std::string& room) {
  const std::lock_guard lock(mutex_);
  for (const std::string& series : {room, room + std::string(timeline_suffix)}) {
    auto file = files_.lower_bound({series, 0});
    while (file != files_.end() && file->first.first == series) file = erase(file);
  }
}

bool CheckpointCache::remove_all() {
  const std::lock_guard lock(mutex_);
  const bool had_any = !files_.empty();
  while (!files_.empty()) erase(files_.begin());
  return had_any;
}

fs::path CheckpointCache::get_path(const Key& key) const {
  return directory_ / (key.first + '.' + std::to_string(key.second));
}

void CheckpointCache::add(const Key& key, CachedFile file, const std::string& client_id) {
  client_by_series_.emplace(key.first, client_id.empty() ? "series " + key.first : client_id);
  file.bytes = std::max(file.bytes, min_file_bytes);
  update_usage(key.first, file.bytes - std::exchange(files_[key], file).bytes);
}

CheckpointCache::Files::iterator CheckpointCache::erase(Files::iterator file) {
  const auto [key, erased] = *file;
  std::error_code ignored;
  fs::remove(get_path(key), ignored);
  const auto next = files_.erase(file);
  update_usage(key.first, -erased.bytes);
  return next;
}

/// Call it after changing `files_`.
void CheckpointCache::update_usage(const std::string& series, std::int64_t added_bytes) {
  const std::string client_id = client_by_series_.at(series);
  Usage& usage = usage_by_client_[client_id];
  clients_by_bytes_.erase({usage.bytes, client_id});
  usage.bytes += added_bytes;
  used_bytes_ += added_bytes;
  if (const auto first = files_.lower_bound({series, 0});
      first != files_.end() && first->first.first == series) {
    usage.series.insert(series);
  } else {
    usage.series.erase(series);
    client_by_series_.erase(series);
  }
  if (usage.series.empty()) {
    usage_by_client_.erase(client_id);
  } else {
    clients_by_bytes_.emplace(usage.bytes, client_id);
  }
}

/// Of the client with the most bytes, selects the entry whose removal leaves the shortest gap, so that a
/// history stays evenly covered. Each series' latest, which makes recovery fast, goes last, largest first.
CheckpointCache::Files::iterator CheckpointCache::select_victim() {
  using Priority = std::tuple<std::int64_t, std::int64_t, fs::file_time_type>;
  constexpr std::int64_t infinite_gap = std::numeric_limits<std::int64_t>::max();
  auto victim = files_.end();
  Priority min_priority;
  for (const std::string& series : usage_by_client_.at(clients_by_bytes_.rbegin()->second).series) {
    const auto is_in_series = [&](Files::iterator file) {
      return file != files_.end() && file->first.first == series;
    };
    std::int64_t previous_position = 0;
    for (auto file = files_.lower_bound({series, 0}); is_in_series(file); ++file) {
      const auto next = std::next(file);
      const Priority priority{is_in_series(next) ? next->first.second - previous_position : infinite_gap,
                              -file->second.bytes, file->second.written};
      if (victim == files_.end() || priority < min_priority)
        std::tie(victim, min_priority) = std::pair(file, priority);
      previous_position = file->first.second;
    }
  }
  return victim;
}

void CheckpointCache::shrink_to_budget() {
  while (used_bytes_ > budget_bytes_) erase(select_victim());
}

}  // namespace pond
