#include "storage/room_directories.hpp"

#include <fcntl.h>

#include "base/logging.hpp"
#include "storage/recovery.hpp"

namespace pond {
namespace fs = std::filesystem;

RequestError make_disk_error(std::error_code error) {
  return {ErrorCode::not_stored, "the server cannot use its disk: " + error.message()};
}

RoomDirectories::RoomDirectories(const fs::path& data_directory)
    : rooms_(data_directory / "rooms"), tombstones_(data_directory / "deleted", max_tombstones) {
  if (fs::create_directory(rooms_)) sync_directory(data_directory);
  for (const fs::directory_entry& directory : fs::directory_iterator(rooms_)) {
    const std::string room = directory.path().filename();
    std::error_code ignored;
    fs::remove(get_temporary_path(get_log_path(room)), ignored);
    if (has_log(room) || !fs::exists(get_metadata_path(room), ignored)) continue;
    // A crash came between the two files, or the operator moved the log. A visit must not replace the
    // metadata.
    try {
      if (!tombstones_.contains(room)) tombstones_.add(room);
    } catch (const std::system_error& error) {
      logging::warning("cannot write a tombstone", {{"cause", error.what()}});
    }
  }
}

bool RoomDirectories::has_log(const std::string& room) const {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(get_log_path(room), error);
  return error ? error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory
               : size > 0;
}

std::uint64_t RoomDirectories::get_log_bytes(const std::string& room) const {
  std::error_code error;
  const std::uint64_t size = fs::file_size(get_log_path(room), error);
  return error ? 0 : size;
}

std::uint64_t RoomDirectories::measure_all_logs() const {
  std::uint64_t bytes = 0;
  std::error_code unreadable;
  for (const auto& directory : fs::directory_iterator(rooms_, unreadable)) {
    bytes += get_log_bytes(directory.path().filename());
  }
  return bytes;
}

std::vector<StoredRoom> RoomDirectories::list() const {
  std::vector<StoredRoom> rooms;
  for (const fs::directory_entry& directory : fs::directory_iterator(rooms_)) {
    // A link to another room would give one log two writers.
    std::error_code error;
    if (directory.is_symlink(error) &&
        fs::equivalent(fs::canonical(directory, error).parent_path(), rooms_, error)) {
      continue;
    }
    if (auto room = describe(directory.path().filename())) rooms.push_back(std::move(*room));
  }
  return rooms;
}

std::optional<StoredRoom> RoomDirectories::describe(const std::string& room) const {
  if (!has_log(room)) return std::nullopt;
  StoredRoom stored{room, {}, {}, {}, get_log_bytes(room)};
  stored.header = Result<LogHeader>::try_invoke([&] {
    try {
      return read_header_and_metadata(stored);
    } catch (const std::system_error& error) {
      throw make_disk_error(error.code());
    }
  });
  return stored;
}

LogHeader RoomDirectories::read_header_and_metadata(StoredRoom& room) const {
  const fs::path metadata = get_metadata_path(room.name);
  if (fs::exists(fs::symlink_status(metadata))) room.metadata = read_file(metadata);
  room.idle_duration = fs::file_time_type::clock::now() - fs::last_write_time(get_log_path(room.name));
  const ByteSource log = make_file_source(get_log_path(room.name));
  char first_byte = 0;
  log(0, {&first_byte, 1});  // `LogReader` would report an I/O error as an invalid log, which is not retried
  return LogReader(log, get_log_name(room.name)).get_header();
}

LogPosition RoomDirectories::create(const std::string& room, const NewStoredRoom& contents) {
  prepare_empty_directory(room);
  LogPosition end;
  try {
    const TemporaryFile file(get_temporary_path(get_log_path(room)), get_log_path(room));
    for (std::string chunk = contents.read_chunk(); !chunk.empty(); chunk = contents.read_chunk()) {
      file.write_at(end.offset, chunk);
      end.advance_past(chunk);
    }
    file.sync();
    if (contents.metadata) save_metadata(room, *contents.metadata);
    file.commit();
    sync_directory(get_directory(room));
    sync_directory(rooms_);
    tombstones_.remove(room);
  } catch (...) {
    std::error_code error;
    fs::remove(get_log_path(room), error);
    if (!error) fs::remove_all(get_directory(room), error);
    throw;
  }
  return end;
}

void RoomDirectories::prepare_empty_directory(const std::string& room) const {
  if (has_log(room)) throw make_name_conflict_error(room);
  if (!fs::create_directory(get_directory(room))) fs::remove(get_metadata_path(room));
}

void RoomDirectories::save_metadata(const std::string& room, std::string_view metadata) const {
  replace_file(get_metadata_path(room), metadata);
}

void RoomDirectories::remove(const std::string& room, Tombstone tombstone) {
  // A tombstone beside a log has no effect, so it can go first. A full disk may have no space for it until
  // the log is gone.
  bool is_tombstone_deferred = false;
  try {
    tombstone == Tombstone::keep ? tombstones_.add(room) : tombstones_.remove(room);
  } catch (const std::system_error& error) {
    if (!is_disk_full(error)) throw;
    is_tombstone_deferred = true;
  }
  if (fs::remove_all(get_log_path(room)) > 0) sync_directory(get_directory(room));
  fs::remove_all(get_directory(room));
  sync_directory(rooms_);
  if (is_tombstone_deferred) tombstones_.add(room);
}

}  // namespace pond
