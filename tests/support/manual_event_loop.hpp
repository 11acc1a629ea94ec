#pragma once

#include <algorithm>
#include <map>

#include "async/job.hpp"

namespace pond::testing {

/// A single-threaded event loop with a manual clock.
class ManualEventLoop final : public EventLoop, public JobExecutor {
 public:
  TimePoint now() const override { return now_; }
  void post(Task task) override { tasks_.emplace(now_, std::move(task)); }
  void start_job(JobPtr /*job*/, Task task) override { post(std::move(task)); }
  void post_at(TimePoint when, Task task) override {
    tasks_.emplace(std::max(when, now_) + timer_delay, std::move(task));
  }

  /// Advances the clock by `time`, and runs each task that becomes due at its scheduled time.
  void advance(Duration time = {}) {
    const TimePoint end = now_ + time;
    while (!tasks_.empty() && tasks_.begin()->first <= end) {
      const auto next = tasks_.extract(tasks_.begin());
      now_ = std::max(now_, next.key());
      ++run_task_count;
      next.mapped()();
    }
    now_ = end;
  }

  /// Advances the clock without running tasks, as if the thread were blocked.
  void stall(Duration time) { now_ += time; }

  Duration timer_delay{};  // added to every timer's deadline
  std::size_t run_task_count = 0;

 private:
  TimePoint now_ = TimePoint() + std::chrono::hours(1);
  std::multimap<TimePoint, Task> tasks_;
};

}  // namespace pond::testing
