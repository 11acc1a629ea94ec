#include "async/periodic_task.hpp"

#include <condition_variable>
#include <mutex>

#include "base/exception_boundary.hpp"

namespace pond {

PeriodicTask::PeriodicTask(Duration interval, Task task)
    : thread_([interval, task = std::move(task)](const std::stop_token& token) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any wakeup;
        while (!wakeup.wait_for(lock, token, interval, [&] { return token.stop_requested(); })) {
          run_guarded(task);
        }
      }) {}

bool PeriodicTask::stop() {
  if (!thread_.request_stop()) return false;
  thread_.join();
  return true;
}

}  // namespace pond
