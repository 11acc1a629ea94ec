#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <utility>

#include "base/clock.hpp"

/// Executors and timers. Clocks and threads are injected, so that tests can replace them.
namespace pond {

using Task = std::function<void()>;

/// Runs tasks asynchronously, never inside `post`. The server's executors log and discard a task's exception.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Queues `task`. Thread-safe.
  virtual void post(Task task) = 0;
};

/// A single-threaded executor with a clock. Tasks posted from one thread run in order.
class EventLoop : public Executor {
 public:
  /// Returns the time on the loop's clock. Thread-safe.
  virtual TimePoint now() const = 0;

  /// Runs `task` at or after `when`. Call it only on the loop's thread.
  virtual void post_at(TimePoint when, Task task) = 0;
};

/// Calls `action(*target)` on `executor`, unless `target` has expired by then.
template <class Target, class Action>
void post_to(Executor& executor, std::weak_ptr<Target> target, Action action) {
  executor.post([target = std::move(target), action = std::move(action)]() mutable {
    if (const auto locked_target = target.lock()) action(*locked_target);
  });
}

/// A one-shot timer that is cancelled on destruction. Use it only on its loop's thread.
class Timer {
 public:
  explicit Timer(EventLoop& loop) : loop_(loop) {}

  /// Schedules `task` for `when`, and cancels the previous task.
  void set(TimePoint when, Task task) {
    task_ = std::make_shared<Task>(std::move(task));
    loop_.post_at(when, [weak_task = std::weak_ptr(task_)] {
      if (const auto due = weak_task.lock()) std::exchange(*due, nullptr)();
    });
  }

  void cancel() { task_.reset(); }
  bool is_set() const { return task_ && *task_; }

 private:
  EventLoop& loop_;
  std::shared_ptr<Task> task_;
};

}  // namespace pond
