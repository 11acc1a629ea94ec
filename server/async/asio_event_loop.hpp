#pragma once

#include <map>
#include <thread>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include "async/event_loop.hpp"

namespace pond {

/// An `io_context`, and timers on an injected clock that share one Asio timer.
class AsioEventLoop final : public EventLoop {
 public:
  struct OnCallerThread {};

  /// Starts a thread that runs the loop, and logs the exceptions of its tasks.
  explicit AsioEventLoop(Clock clock);

  /// Starts no thread. The caller runs `get_io_context()`: each task is one handler, whose exception
  /// propagates.
  AsioEventLoop(Clock clock, OnCallerThread /*tag*/);

  ~AsioEventLoop() override { stop(); }

  void post(Task task) override;
  TimePoint now() const override { return clock_(); }
  void post_at(TimePoint when, Task task) override;

  /// Blocks until all posted tasks and due timers have run. Call it from another thread, for example after
  /// advancing the clock.
  void drain();

  /// Stops the loop and joins its thread. Queued tasks never run. Call it from another thread.
  void stop();

  /// Returns the CPU time of the loop's own thread. Valid until `stop`.
  Duration get_cpu_time();

  boost::asio::io_context& get_io_context() { return context_; }

 private:
  void run_due_timers();
  void schedule_wakeup();

  Clock clock_;
  bool is_on_caller_thread_ = false;
  // The server uses no concurrency hint: with one, another thread's later post could run before this
  // thread's.
  boost::asio::io_context context_;
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work_guard_{
      context_.get_executor()};
  boost::asio::steady_timer wakeup_timer_{context_};
  std::multimap<TimePoint, Task> timers_;
  bool is_running_timers_ = false;
  std::thread thread_;
};

}  // namespace pond
