#include "async/asio_event_loop.hpp"

#include <future>

#include <boost/asio/post.hpp>

#include "base/exception_boundary.hpp"

namespace pond {

AsioEventLoop::AsioEventLoop(Clock clock)
    : clock_(std::move(clock)), thread_([this] {
        while (!run_guarded([this] { context_.run(); })) {
        }
      }) {}

AsioEventLoop::AsioEventLoop(Clock clock, OnCallerThread /*tag*/)
    : clock_(std::move(clock)), is_on_caller_thread_(true), context_(/*concurrency_hint=*/1) {}

void AsioEventLoop::post(Task task) {
  boost::asio::post(context_, std::move(task));
}

void AsioEventLoop::post_at(TimePoint when, Task task) {
  const auto added = timers_.emplace(when, std::move(task));
  if (added == timers_.begin() && !is_running_timers_) schedule_wakeup();
}

void AsioEventLoop::drain() {
  const auto drained = std::make_shared<std::promise<void>>();
  post([this, drained] {
    run_due_timers();
    post([drained] { drained->set_value(); });
  });
  drained->get_future().wait();
}

void AsioEventLoop::stop() {
  context_.stop();
  if (thread_.joinable()) thread_.join();
}

Duration AsioEventLoop::get_cpu_time() {
  clockid_t clock{};
  timespec time{};
  if (pthread_getcpuclockid(thread_.native_handle(), &clock) == 0) clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

void AsioEventLoop::run_due_timers() {
  // Takes only the timers that are due now, so that an overloaded room cannot starve socket I/O.
  std::vector<Task> due;
  for (const TimePoint time = now(); !timers_.empty() && timers_.begin()->first <= time;) {
    due.push_back(std::move(timers_.extract(timers_.begin()).mapped()));
  }
  is_running_timers_ = true;
  for (Task& task : due) {
    if (is_on_caller_thread_) {
      post(std::move(task));  // so that its exception reaches the caller and discards no other task
    } else {
      run_guarded(task);
    }
  }
  is_running_timers_ = false;
  if (!timers_.empty()) schedule_wakeup();
}

void AsioEventLoop::schedule_wakeup() {
  wakeup_timer_.expires_after(timers_.begin()->first - now());
  wakeup_timer_.async_wait([this](boost::system::error_code error) {
    if (!error) run_due_timers();
  });
}

}  // namespace pond
