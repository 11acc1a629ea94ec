#include "async/job_scheduler.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include "base/exception_boundary.hpp"

namespace pond {
namespace {

constexpr std::chrono::milliseconds slice_duration{5};

// A job that does not yield for this long, as during slow I/O, no longer occupies a slot.
constexpr std::chrono::milliseconds max_slice_duration{20};

/// Gives the rooms' threads precedence over this thread and those that it starts.
void lower_thread_priority() {
#ifdef __linux__
  constexpr int nice_increment = 5;
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + nice_increment);
#endif
}

}  // namespace

thread_local JobScheduler::Entry* JobScheduler::current_entry_ = nullptr;

void Job::yield() const {
  JobScheduler::Entry* entry = JobScheduler::current_entry_;
  if (entry != nullptr && !is_cancelled_) entry->scheduler.suspend_if_due(*entry);
  if (is_cancelled_) throw make_cancelled_error();
}

JobScheduler::JobScheduler(std::size_t slot_count, Clock clock)
    : slot_count_(slot_count), clock_(std::move(clock)), dispatcher_([this] { run_dispatcher(); }) {}

void JobScheduler::start_job(JobPtr job, Task task) {
  const std::lock_guard lock(mutex_);
  if (has_stopped_) return;
  if (is_cancelled_) job->cancel();
  Client& client = clients_[job->get_client_id()];
  Entry& entry = entries_.emplace_back(*this, client);
  entry.job = std::move(job);
  entry.task = std::move(task);
  ++client.job_count;
  ++waiting_count_;
  changed_.notify_one();
}

void JobScheduler::cancel_all() {
  const std::lock_guard lock(mutex_);
  is_cancelled_ = true;
  for (const Entry& entry : entries_) entry.job->cancel();
}

void JobScheduler::join() {
  std::unique_lock lock(mutex_);
  if (std::exchange(is_joining_, true)) return;
  changed_.notify_one();
  lock.unlock();
  dispatcher_.join();
}

void JobScheduler::run_dispatcher() {
  lower_thread_priority();
  std::unique_lock lock(mutex_);
  while (true) {
    remove_finished_entries();
    if (is_joining_ && entries_.empty()) break;
    // Starting a thread can fail. The job then keeps waiting.
    run_guarded([this] {
      while (start_next_slice()) {
      }
    });
    waiting_count_ == 0 ? changed_.wait(lock) : void(changed_.wait_for(lock, slice_duration));
  }
  has_stopped_ = true;
}

void JobScheduler::remove_finished_entries() {
  entries_.remove_if([this](Entry& entry) {
    if (entry.state != State::finished) return false;
    entry.thread.join();
    if (--entry.client.job_count == 0) clients_.erase(entry.job->get_client_id());
    return true;
  });
}

/// Returns false if no job is waiting, or no slot is free.
bool JobScheduler::start_next_slice() {
  const auto get_order = [](const Entry& entry) {
    return std::pair(entry.client.last_slice, entry.last_slice);
  };
  const TimePoint now = clock_();
  std::size_t running_count = 0;
  Entry* next = nullptr;
  for (Entry& entry : entries_) {
    if (entry.state == State::running && now - entry.slice_start < max_slice_duration) ++running_count;
    if (entry.state == State::waiting && (next == nullptr || get_order(entry) < get_order(*next)))
      next = &entry;
  }
  if (next == nullptr || running_count >= slot_count_) return false;
  next->slice_start = now;
  if (!next->thread.joinable()) next->thread = std::thread([this, next] { run_entry(*next); });
  next->state = State::running;
  next->last_slice = next->client.last_slice = ++slice_count_;
  --waiting_count_;
  next->resumed.notify_one();
  return true;
}

void JobScheduler::run_entry(Entry& entry) {
  current_entry_ = &entry;
  run_guarded(std::exchange(entry.task, nullptr));
  const std::lock_guard lock(mutex_);
  entry.state = State::finished;
  changed_.notify_one();
}

void JobScheduler::suspend_if_due(Entry& entry) {
  const TimePoint now = clock_();
  if (now - entry.slice_start < slice_duration) return;
  std::unique_lock lock(mutex_);
  entry.slice_start = now;
  if (waiting_count_ == 0) return;
  entry.state = State::waiting;
  ++waiting_count_;
  changed_.notify_one();
  entry.resumed.wait(lock, [&] { return entry.state == State::running; });
}

}  // namespace pond
