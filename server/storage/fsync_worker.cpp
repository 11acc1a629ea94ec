#include "storage/fsync_worker.hpp"

#include <system_error>
#include <utility>

namespace pond {

FsyncWorker::FsyncWorker(FailureHandler on_failure, Task on_interval)
    : on_failure_(std::move(on_failure)),
      sync_task_(sync_interval, [this, on_interval = std::move(on_interval)] {
        sync_files();
        on_interval();
      }) {}

void FsyncWorker::add(std::shared_ptr<const File> file, UnsyncedOffset offset) {
  const std::lock_guard lock(mutex_);
  unsynced_files_.emplace(std::move(file), offset);  // keeps the earliest offset
}

void FsyncWorker::finish() {
  if (sync_task_.stop()) sync_files();
}

void FsyncWorker::sync_files() {
  std::unique_lock lock(mutex_);
  const UnsyncedFiles files = std::exchange(unsynced_files_, {});
  lock.unlock();
  for (const auto& entry : files) {
    try {
      entry.first->sync();
    } catch (const std::system_error& error) {
      on_failure_(entry, error);
    }
  }
}

}  // namespace pond
