#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>

#include "async/job_scheduler.hpp"
#include "async/worker_pool.hpp"
#include "storage/checkpoint_cache.hpp"
#include "storage/file.hpp"
#include "storage/fsync_worker.hpp"
#include "storage/room_directories.hpp"
#include "storage/room_store.hpp"

namespace pond {

/// A `RoomStore` in a data directory: see docs/recording.md.
class FileStore final : public RoomStore {
 public:
  /// Throws if `directory` is unusable or another server has locked it.
  FileStore(const std::filesystem::path& directory, StorageLimits limits,
            Clock clock = std::chrono::steady_clock::now);
  ~FileStore() override { finish(); }

  void cancel_loads() override { jobs_.cancel_all(); }
  void finish() override;
  std::vector<StoredRoom> list() override;
  std::vector<std::string> list_tombstones() override;
  bool is_deleted(const std::string& room) const override;
  std::uint64_t get_log_bytes() const override { return used_bytes_; }
  std::optional<RequestError> get_write_error() const override;
  void open(const std::string& room, JobPtr job, ResultCallback<RecoveredRoom> callback) override;
  void append(const std::string& room, std::string lines, ResultCallback<> callback) override;
  void append_hash(const std::string& room, Tick tick, HashEntry hash,
                   std::shared_ptr<const PondState> checkpoint, Task on_log_lost) override;
  void read(const std::string& room, ResultCallback<LogSnapshot> callback) override;
  void peek(const std::string& room, ResultCallback<LogSnapshot> callback) override;
  void close(const std::string& room) override;
  void create(const std::string& room, NewStoredRoom contents, ResultCallback<> callback) override;
  void save_metadata(const std::string& room, std::string metadata, ResultCallback<> callback) override;
  void remove(const std::string& room, Tombstone tombstone, ResultCallback<> callback) override;
  void describe(const std::string& room, ResultCallback<std::optional<StoredRoom>> callback) override;

 private:
  struct OpenLog {
    std::shared_ptr<const File> file;  // null until the first write
    LogPosition end;
    bool lacks_newline = false;
    bool accepts_lines = false;  // not while it is being recovered, nor after a failed append
    std::string client_id{};
  };

  LogSnapshot make_whole_snapshot(const std::string& room);
  LogPosition write_new_room(const std::string& room, NewStoredRoom contents, const Job& job);
  void measure_logs_if_due();
  Result<> try_write(const Task& write);
  void record_disk_error(const std::system_error& error);
  void post_to_writer(Task task);

  // On the writer's thread.
  OpenLog& get_writable_log(const std::string& room);
  std::shared_ptr<const File> open_to_append(const std::string& room, std::uint64_t length);
  void write_lines(const std::string& room, OpenLog& log, const std::string& lines);
  void probe_disk();

  std::filesystem::path data_directory_;
  StorageLimits limits_;
  Clock clock_;
  File lock_;
  RoomDirectories rooms_;
  std::shared_ptr<const File> rooms_directory_;
  CheckpointCache checkpoints_;
  std::map<std::string, std::shared_ptr<OpenLog>> logs_;  // writer thread only
  UnsyncedFiles failed_syncs_;                            // writer thread only

  std::atomic<std::uint64_t> used_bytes_;
  std::atomic<std::uint64_t> queued_bytes_ = 0;
  std::atomic<std::uint64_t> staged_bytes_ = 0;  // of the logs that are being created
  std::atomic<TimePoint> next_measurement_time_{};
  std::atomic<int> disk_error_ = 0;  // the errno of the last write, until one succeeds
  std::atomic<TimePoint> write_deadline_ = TimePoint::max();  // of the writer's current task
  WorkerPool writer_{1};                                      // every change to a log, in order; nothing slow
  WorkerPool metadata_pool_{1};  // metadata writes and removals, which wait for fsync
  JobScheduler jobs_{2};         // recovery and new rooms
  WorkerPool checkpoint_pool_{1};
  FsyncWorker fsync_worker_;
};

}  // namespace pond
