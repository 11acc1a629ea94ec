#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <set>

#include "storage/checkpoint_store.hpp"

namespace pond {

/// A `CheckpointStore` of files named SERIES.POSITION. Clients are remembered only in memory.
class CheckpointCache final : public CheckpointStore {
 public:
  using RoomPredicate = std::function<bool(const std::string& room)>;

  /// With `has_room`, an entry that is written while its room is deleted does not remain.
  CheckpointCache(std::filesystem::path directory, std::uint64_t budget_bytes, RoomPredicate has_room = {});

  /// Discards an entry that exceeds the budget, or if the disk is nearly full.
  void write_entry(const std::string& series, const Entry& entry, const std::string& client_id) override;
  std::optional<Entry> read_entry(const std::string& series, std::int64_t after, std::int64_t until) override;

  void remove(const std::string& room);

  /// Deletes all entries. Returns true if there were any.
  bool remove_all();

 private:
  using Key = std::pair<std::string, std::int64_t>;
  struct CachedFile {
    std::int64_t bytes = 0;
    std::filesystem::file_time_type written;
  };
  using Files = std::map<Key, CachedFile>;

  struct Usage {
    std::int64_t bytes = 0;
    std::set<std::string> series;
  };

  std::filesystem::path get_path(const Key& key) const;

  // These require `mutex_`.
  void add(const Key& key, CachedFile file, const std::string& client_id);
  Files::iterator erase(Files::iterator file);
  void update_usage(const std::string& series, std::int64_t added_bytes);
  Files::iterator select_victim();
  void shrink_to_budget();

  std::filesystem::path directory_;
  std::uint64_t budget_bytes_;
  RoomPredicate has_room_;
  std::mutex mutex_;
  Files files_;
  std::uint64_t used_bytes_ = 0;
  std::map<std::string, std::string> client_by_series_;
  std::map<std::string, Usage> usage_by_client_;
  std::set<std::pair<std::int64_t, std::string>> clients_by_bytes_;
};

}  // namespace pond
