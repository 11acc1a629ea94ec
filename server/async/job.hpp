#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <string>

#include "async/event_loop.hpp"
#include "base/result.hpp"

namespace pond {

/// The state that long-running work shares with its requester. Thread-safe.
class Job {
 public:
  /// `client_id` is the unit of fair scheduling: see `net::get_network_prefix`. It is empty for the server.
  explicit Job(std::string client_id = {}) : client_id_(std::move(client_id)) {}

  const std::string& get_client_id() const { return client_id_; }

  void cancel() { is_cancelled_ = true; }
  bool is_cancelled() const { return is_cancelled_; }

  /// `fraction` is from 0 to 1.
  void set_progress(double fraction) { progress_.store(std::min(1.0, fraction), std::memory_order_relaxed); }
  double get_progress() const { return progress_.load(std::memory_order_relaxed); }

  /// Called by the work at least every few milliseconds, with no lock held. Blocks while other jobs have
  /// their time slices, and throws `make_cancelled_error()` after `cancel`.
  void yield() const;

 private:
  std::string client_id_;
  std::atomic<bool> is_cancelled_ = false;
  std::atomic<double> progress_ = 0;
};
using JobPtr = std::shared_ptr<Job>;

inline RequestError make_cancelled_error() {
  return {ErrorCode::server_full, "the request was cancelled by a timeout or a shutdown; try again"};
}

/// Runs blocking work that may be long.
class JobExecutor {
 public:
  virtual ~JobExecutor() = default;

  /// Queues `task`, which runs even if `job` is cancelled. Thread-safe.
  virtual void start_job(JobPtr job, Task task) = 0;
};

/// Runs `action(job)` on `executor`, and passes its result or its exception to `callback` on that thread.
template <class T, class Action>
void run_job(JobExecutor& executor, const JobPtr& job, Action action, ResultCallback<T> callback) {
  executor.start_job(job, [job, action = std::move(action), callback = std::move(callback)] {
    callback(Result<T>::try_invoke([&] { return action(*job); }));
  });
}

}  // namespace pond
