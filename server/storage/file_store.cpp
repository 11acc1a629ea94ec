#include "storage/file_store.hpp"

#include <algorithm>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>

#include "async/run_on.hpp"
#include "base/exception_boundary.hpp"
#include "base/logging.hpp"
#include "storage/recovery.hpp"

namespace pond {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t disk_probe_bytes = 64 << 10;
constexpr std::chrono::seconds write_timeout{5};

template <class Action>
auto try_disk_operation(Action action) {
  return Result<decltype(action())>::try_invoke([&] {
    try {
      return action();
    } catch (const std::system_error& error) {
      logging::error("cannot use the disk", {{"cause", error.what()}});
      throw make_disk_error(error.code());
    }
  });
}

const fs::path& create_data_directory(const fs::path& directory) {
  if (fs::create_directories(directory)) fs::permissions(directory, fs::perms::owner_all);
  return directory;
}

const fs::path& acquire_lock(const File& lock, const fs::path& directory) {
  if (lock.try_lock()) return directory;
  throw std::runtime_error(
      fmt::format("another pond server is using {}; stop it, or choose another directory with --data",
                  directory.string()));
}

}  // namespace

FileStore::FileStore(const fs::path& directory, StorageLimits limits, Clock clock)
    : data_directory_(create_data_directory(directory)),
      limits_(limits),
      clock_(std::move(clock)),
      lock_(directory / "lock", O_RDWR | O_CREAT),
      rooms_(acquire_lock(lock_, directory)),
      rooms_directory_(std::make_shared<const File>(directory / "rooms", O_RDONLY | O_DIRECTORY)),
      checkpoints_(directory / "checkpoints", limits.checkpoint_bytes,
                   [this](const std::string& room) { return rooms_.has_log(room); }),
      used_bytes_(rooms_.measure_all_logs()),
      fsync_worker_(
          [this](const UnsyncedFiles::value_type& file, const std::system_error& error) {
            post_to_writer([this, file, error] {
              failed_syncs_.insert(file);
              record_disk_error(error);
            });
          },
          [this] {
            const bool is_writer_idle = queued_bytes_ == 0 && write_deadline_.load() == TimePoint::max();
            if (!get_write_error() || !is_writer_idle) return;
            measure_logs_if_due();
            if (disk_error_ != 0) post_to_writer([this] { probe_disk(); });
          }) {}

void FileStore::finish() {
  cancel_loads();
  writer_.join();
  jobs_.join();
  metadata_pool_.join();  // after the jobs, since a failed create is read back
  fsync_worker_.finish();
  checkpoint_pool_.join();
}

std::vector<StoredRoom> FileStore::list() {
  return rooms_.list();
}

std::vector<std::string> FileStore::list_tombstones() {
  return rooms_.get_tombstones().list();
}

bool FileStore::is_deleted(const std::string& room) const {
  return rooms_.get_tombstones().contains(room);
}

std::optional<RequestError> FileStore::get_write_error() const {
  if (const int error = disk_error_) return make_disk_error({error, std::generic_category()});
  if (used_bytes_ >= limits_.get_rejection_threshold()) return make_log_limit_error();
  if (queued_bytes_ > max_queued_log_bytes || clock_() > write_deadline_.load()) {
    return RequestError(
        ErrorCode::not_stored,
        fmt::format("the server's disk is too slow: a write has taken over {} s, or over {} bytes are queued",
                    write_timeout.count(), max_queued_log_bytes));
  }
  return std::nullopt;
}

void FileStore::open(const std::string& room, JobPtr job, ResultCallback<RecoveredRoom> callback) {
  post_to_writer([this, room, job = std::move(job), callback = std::move(callback)] {
    const auto log = logs_[room] = std::make_shared<OpenLog>();
    jobs_.start_job(job, [this, room, job, callback, log] {
      const auto recovered = try_disk_operation([&] {
        return rooms_.has_log(room) ? recover_log(make_whole_snapshot(room), *job) : RecoveredLog{};
      });
      if (!recovered) return callback(recovered.get_error());
      post_to_writer([job, callback, log, recovered] {
        *log = {nullptr, recovered->end, recovered->lacks_newline, true, job->get_client_id()};
        callback(recovered->room);
      });
    });
  });
}

void FileStore::append(const std::string& room, std::string lines, ResultCallback<> callback) {
  queued_bytes_ += lines.size();
  post_to_writer([this, room, lines = std::move(lines), callback = std::move(callback)] {
    queued_bytes_ -= lines.size();
    const Result<> result = try_write([&] { write_lines(room, get_writable_log(room), lines); });
    if (!result && logs_.contains(room)) logs_[room]->accepts_lines = false;
    callback(result);
  });
}

void FileStore::append_hash(const std::string& room, Tick tick, HashEntry hash,
                            std::shared_ptr<const PondState> checkpoint, Task /*on_log_lost*/) {
  post_to_writer([this, room, tick, hash, checkpoint = std::move(checkpoint)] {
    try_write([&] {
      OpenLog& log = get_writable_log(room);
      write_lines(room, log, format_log_line({tick, hash}));
      if (!checkpoint) return;
      checkpoint_pool_.post([this, room, checkpoint, end = log.end, client_id = log.client_id] {
        checkpoints_.save(room, *checkpoint, end, client_id);
      });
    });
  });
}

void FileStore::read(const std::string& room, ResultCallback<LogSnapshot> callback) {
  post_to_writer([this, room, callback = std::move(callback)] {
    callback(try_disk_operation([&] {
      const OpenLog& log = get_writable_log(room);
      const std::string ending = log.lacks_newline ? "\n" : "";
      const ByteSource bytes =
          concatenate_bytes(make_file_source(rooms_.get_log_path(room)), log.end.offset, ending);
      return checkpoints_.make_snapshot(room, bytes, log.end.offset + ending.size());
    }));
  });
}

void FileStore::peek(const std::string& room, ResultCallback<LogSnapshot> callback) {
  jobs_.start_job(std::make_shared<Job>(), [this, room, callback = std::move(callback)] {
    callback(try_disk_operation([&] { return make_whole_snapshot(room); }));
  });
}

LogSnapshot FileStore::make_whole_snapshot(const std::string& room) {
  return checkpoints_.make_snapshot(room, make_file_source(rooms_.get_log_path(room)),
                                    rooms_.get_log_bytes(room));
}

void FileStore::close(const std::string& room) {
  post_to_writer([this, room] { logs_.erase(room); });
}

void FileStore::create(const std::string& room, NewStoredRoom contents, ResultCallback<> callback) {
  const auto job = std::make_shared<Job>(contents.client_id);
  jobs_.start_job(job, [this, room, job, contents = std::move(contents), callback = std::move(callback)] {
    callback(try_disk_operation([&] {
      const LogPosition end = write_new_room(room, contents, *job);
      if (contents.state) checkpoints_.save(room, *contents.state, end, contents.client_id);
      return std::monostate{};
    }));
  });
}

/// Concurrent creates share the space that is left below the limit.
LogPosition FileStore::write_new_room(const std::string& room, NewStoredRoom contents, const Job& job) {
  std::uint64_t own_bytes = 0;
  const std::shared_ptr<void> unstage(nullptr, [&](void* /*null*/) { staged_bytes_ -= own_bytes; });
  contents.read_chunk = [&, read_chunk = std::move(contents.read_chunk)] {
    job.yield();
    std::string chunk = read_chunk();
    own_bytes += chunk.size();
    if (used_bytes_ + (staged_bytes_ += chunk.size()) >= limits_.get_rejection_threshold()) {
      throw make_log_limit_error();
    }
    return chunk;
  };
  const LogPosition end = rooms_.create(room, contents);
  used_bytes_ += end.offset;
  return end;
}

/// The operator may have deleted logs. A scan visits every room, so scans take at most 2% of the time.
void FileStore::measure_logs_if_due() {
  if (clock_() < next_measurement_time_.load()) return;
  next_measurement_time_ = TimePoint::max();
  checkpoint_pool_.post([this] {
    const TimePoint start = clock_();
    run_guarded([this] { used_bytes_ = rooms_.measure_all_logs(); });
    next_measurement_time_ = start + 50 * (clock_() - start);
  });
}

void FileStore::save_metadata(const std::string& room, std::string metadata, ResultCallback<> callback) {
  metadata_pool_.post([this, room, metadata = std::move(metadata), callback = std::move(callback)] {
    callback(try_write([&] { rooms_.save_metadata(room, metadata); }));
  });
}

void FileStore::remove(const std::string& room, Tombstone tombstone, ResultCallback<> callback) {
  const auto remove_files = [this, room, tombstone] {
    const std::uint64_t size = rooms_.get_log_bytes(room);
    auto result = try_disk_operation([&] {
      rooms_.remove(room, tombstone);
      return std::monostate{};
    });
    if (rooms_.has_log(room)) return result;
    used_bytes_ -= std::min<std::uint64_t>(used_bytes_, size);
    checkpoint_pool_.post([this, room] { checkpoints_.remove(room); });
    return result;
  };
  // Posted through the writer, so that it follows the room's last append.
  post_to_writer([this, room, remove_files, callback = std::move(callback)] {
    logs_.erase(room);
    run_on(metadata_pool_, remove_files, callback);
  });
}

void FileStore::describe(const std::string& room, ResultCallback<std::optional<StoredRoom>> callback) {
  run_on(
      metadata_pool_, [this, room] { return rooms_.describe(room); }, std::move(callback));
}

void FileStore::post_to_writer(Task task) {
  writer_.post([this, task = std::move(task)] {
    write_deadline_ = clock_() + write_timeout;
    run_guarded(task);
    write_deadline_ = TimePoint::max();
  });
}

/// Runs `write`. On a full disk, deletes the checkpoints and retries. Records an I/O error for
/// `get_write_error`.
Result<> FileStore::try_write(const Task& write) {
  try {
    write();
    return {};
  } catch (const std::system_error& error) {
    if (is_disk_full(error) && checkpoints_.remove_all()) return try_write(write);
    record_disk_error(error);
    return make_disk_error(error.code());
  } catch (...) {
    return get_current_error();
  }
}

void FileStore::record_disk_error(const std::system_error& error) {
  if (disk_error_.exchange(error.code().value()) == 0) {
    logging::error("rejecting commands", {{"cause", error.what()}});
  }
}

FileStore::OpenLog& FileStore::get_writable_log(const std::string& room) {
  const auto found = logs_.find(room);
  if (found != logs_.end() && found->second->accepts_lines) return *found->second;
  throw get_write_error().value_or(
      RequestError(ErrorCode::not_stored, "an earlier command could not be stored"));
}

std::shared_ptr<const File> FileStore::open_to_append(const std::string& room, std::uint64_t length) {
  const bool is_new = length == 0;
  if (is_new) rooms_.prepare_empty_directory(room);
  auto file = std::make_shared<const File>(rooms_.get_log_path(room), is_new ? O_RDWR | O_CREAT : O_RDWR);
  file->truncate(length);  // a truncated line, or the end line of a log that was copied in
  if (is_new) {
    fsync_worker_.add(std::make_shared<const File>(rooms_.get_directory(room), O_RDONLY | O_DIRECTORY));
    fsync_worker_.add(rooms_directory_);
  }
  return file;
}

void FileStore::write_lines(const std::string& room, OpenLog& log, const std::string& lines) {
  const std::string text = log.lacks_newline ? '\n' + lines : lines;
  if (used_bytes_ + text.size() > limits_.log_bytes) throw make_log_limit_error();
  if (!log.file) log.file = open_to_append(room, log.end.offset);
  try {
    log.file->write_at(log.end.offset, text);
  } catch (const std::system_error&) {
    std::exchange(log.file, nullptr)->truncate(log.end.offset);
    throw;
  }
  fsync_worker_.add(log.file, log.end.offset);
  used_bytes_ += text.size();
  log.end.offset += text.size() - lines.size();
  log.end.advance_past(lines);
  log.lacks_newline = false;
}

/// Runs on the writer, because `rewrite_from` must not overlap an append or a truncation. Commands are
/// rejected until it succeeds, so its flushes delay no acknowledgement of a new one.
void FileStore::probe_disk() {
  if (disk_error_ == 0) return;
  const fs::path probe = data_directory_ / "probe";
  const Result<> result = try_write([&] {
    for (; !failed_syncs_.empty(); failed_syncs_.erase(failed_syncs_.begin())) {
      const auto& [file, offset] = *failed_syncs_.begin();
      if (file->is_unlinked()) continue;  // its room was deleted
      if (offset) file->rewrite_from(*offset);
      file->sync();
    }
    const File file(probe, O_WRONLY | O_CREAT | O_TRUNC);
    file.write_at(0, std::string(disk_probe_bytes, ' '));
    file.sync();
  });
  std::error_code ignored;
  fs::remove(probe, ignored);
  if (!result) return;
  disk_error_ = 0;
  logging::info("the disk is available again; accepting commands");
}

}  // namespace pond
