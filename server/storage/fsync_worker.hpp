#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <system_error>

#include "async/periodic_task.hpp"
#include "storage/file.hpp"

namespace pond {

/// The offset of a file's first byte that is not yet durable. Empty for a directory.
using UnsyncedOffset = std::optional<std::uint64_t>;
using UnsyncedFiles = std::map<std::shared_ptr<const File>, UnsyncedOffset>;

/// Calls `fsync` on written files every 250 ms on its own thread, so that a slow flush delays no
/// acknowledgement.
class FsyncWorker {
 public:
  using FailureHandler = std::function<void(const UnsyncedFiles::value_type&, const std::system_error&)>;

  /// Both callbacks run on that thread: `on_failure` for each failed flush, `on_interval` after every pass.
  FsyncWorker(FailureHandler on_failure, Task on_interval);
  ~FsyncWorker() { finish(); }

  /// Schedules `file` for the next pass. Thread-safe.
  void add(std::shared_ptr<const File> file, UnsyncedOffset offset = {});

  /// Stops the thread, then flushes the remaining files on the caller's thread.
  void finish();

 private:
  // A power failure loses the writes of this interval, plus those made during the flush.
  static constexpr std::chrono::milliseconds sync_interval{250};

  void sync_files();

  FailureHandler on_failure_;
  std::mutex mutex_;
  UnsyncedFiles unsynced_files_;
  PeriodicTask sync_task_;
};

}  // namespace pond
