#pragma once

#include <functional>

#include "async/worker_pool.hpp"

namespace pond {

/// A parallel for loop in which the caller takes part. Thread-safe: any number of loops may share one pool.
class ForkJoinPool {
 public:
  explicit ForkJoinPool(int thread_count);

  /// Calls `task(0)` to `task(count - 1)` and returns when all have finished. The caller runs tasks too, so
  /// it never waits for a free pool thread. If tasks throw, one of their exceptions is rethrown.
  void operator()(int count, const std::function<void(int)>& task);

 private:
  int thread_count_;
  WorkerPool pool_;
};

}  // namespace pond
