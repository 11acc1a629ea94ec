#pragma once

#include <thread>

#include "async/event_loop.hpp"

namespace pond {

/// Runs a blocking task repeatedly on its own thread, until `stop` or destruction.
class PeriodicTask {
 public:
  PeriodicTask() = default;

  /// Waits for `interval` before each run. An exception from `task` is logged, and the runs continue.
  PeriodicTask(Duration interval, Task task);

  /// Waits for a run in progress. Returns false if already stopped. `task` must not call it.
  bool stop();

 private:
  std::jthread thread_;
};

}  // namespace pond
