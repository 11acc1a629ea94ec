#pragma once

#include <memory>

#include "async/event_loop.hpp"

namespace pond {

/// A thread pool for work that would block an event loop. With one thread, tasks run in order.
class WorkerPool final : public Executor {
 public:
  explicit WorkerPool(unsigned thread_count);
  ~WorkerPool() override;

  void post(Task task) override;

  /// Blocks until all tasks have run. Tasks posted afterwards never run.
  void join();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace pond
