#pragma once

#include "storage/room_store.hpp"

namespace pond::app {

/// Logs the limit and the largest rooms each time that the logs reach `--max-log-bytes`. Use it from one
/// thread.
class LogLimitReport {
 public:
  /// `executor` lists the rooms, which blocks.
  LogLimitReport(RoomStore& store, StorageLimits limits, Executor& executor)
      : store_(store), limits_(limits), executor_(executor) {}

  /// Call it about once a second.
  void check_limit();

 private:
  RoomStore& store_;
  StorageLimits limits_;
  Executor& executor_;
  bool is_at_limit_ = false;
};

}  // namespace pond::app
