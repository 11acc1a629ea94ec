#pragma once

#include <filesystem>

#include "storage/file.hpp"
#include "storage/room_store.hpp"
#include "storage/tombstone_directory.hpp"

namespace pond {

/// Converts a failed system call. The message omits the path, which clients must not see.
RequestError make_disk_error(std::error_code error);

/// The `rooms/` and `deleted/` directories of a data directory. A room exists exactly while it has a log, so
/// each change is ordered around the one step that adds or removes the log.
///
/// Calls block and throw `std::system_error`. Different rooms may be used from different threads.
class RoomDirectories {
 public:
  /// Removes the temporary files that a crash left. The caller holds the data directory's lock.
  explicit RoomDirectories(const std::filesystem::path& data_directory);

  std::filesystem::path get_directory(const std::string& room) const { return rooms_ / room; }
  std::filesystem::path get_log_path(const std::string& room) const { return rooms_ / room / "log.jsonl"; }
  const TombstoneDirectory& get_tombstones() const { return tombstones_; }

  /// Returns false for an empty log, which a crash can leave, and true for an unreadable one, so that it is
  /// never replaced.
  bool has_log(const std::string& room) const;

  /// Returns the log's size, or 0 if it is missing or unreadable.
  std::uint64_t get_log_bytes(const std::string& room) const;
  /// Scans the directory, and returns the total size of all logs in bytes.
  std::uint64_t measure_all_logs() const;

  /// These and the calls below implement the `RoomStore` methods of the same names.
  std::vector<StoredRoom> list() const;
  std::optional<StoredRoom> describe(const std::string& room) const;

  /// Returns the end of the new log. Throws a `RequestError` if the room has a log.
  LogPosition create(const std::string& room, const NewStoredRoom& contents);

  /// Creates a room's directory, without metadata. Throws a `RequestError` if the room has a log.
  void prepare_empty_directory(const std::string& room) const;

  void save_metadata(const std::string& room, std::string_view metadata) const;
  void remove(const std::string& room, Tombstone tombstone);

 private:
  std::filesystem::path get_metadata_path(const std::string& room) const {
    return rooms_ / room / "room.json";
  }
  LogHeader read_header_and_metadata(StoredRoom& room) const;

  std::filesystem::path rooms_;
  TombstoneDirectory tombstones_;
};

}  // namespace pond
