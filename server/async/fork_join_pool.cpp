#include "async/fork_join_pool.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <latch>
#include <memory>

namespace pond {
namespace {

/// Has shared ownership, because a pool thread may start after the caller has returned. No task is left then.
struct TaskBatch {
  TaskBatch(int task_count, const std::function<void(int)>& task_function)
      : count(task_count), task(task_function), unfinished_latch(count) {}

  void run_tasks() {
    for (int index = next_index++; index < count; index = next_index++) {
      try {
        task(index);
      } catch (...) {
        if (!has_failed.exchange(true)) exception = std::current_exception();
      }
      unfinished_latch.count_down();
    }
  }

  int count;
  const std::function<void(int)>& task;
  std::latch unfinished_latch;
  std::atomic<int> next_index = 0;
  std::atomic<bool> has_failed = false;
  std::exception_ptr exception;
};

}  // namespace

ForkJoinPool::ForkJoinPool(int thread_count)
    : thread_count_(thread_count), pool_(static_cast<unsigned>(thread_count)) {}

void ForkJoinPool::operator()(int count, const std::function<void(int)>& task) {
  const auto batch = std::make_shared<TaskBatch>(count, task);
  for (int remaining = std::min(thread_count_, count - 1); remaining > 0; --remaining) {
    pool_.post([batch] { batch->run_tasks(); });
  }
  batch->run_tasks();
  batch->unfinished_latch.wait();
  if (batch->exception) std::rethrow_exception(batch->exception);
}

}  // namespace pond
