#pragma once

#include <condition_variable>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <thread>

#include "async/job.hpp"

namespace pond {

/// Runs jobs in time slices, round-robin between clients and then between a client's jobs. A new job is first
/// in both orders, so a short one never waits for a long one.
///
/// Each job has a thread, so that it is ordinary blocking code, and `Job::yield` suspends it. Callers bound
/// the number of jobs. Thread-safe.
class JobScheduler final : public JobExecutor {
 public:
  /// `slot_count` jobs run at once.
  explicit JobScheduler(std::size_t slot_count, Clock clock = std::chrono::steady_clock::now);
  ~JobScheduler() override { join(); }

  void start_job(JobPtr job, Task task) override;

  /// Cancels every job, present or future.
  void cancel_all();

  /// Blocks until all jobs have finished. Jobs started afterwards never run.
  void join();

 private:
  friend class Job;

  enum class State { waiting, running, finished };

  struct Client {
    std::size_t job_count = 0;
    std::uint64_t last_slice = 0;
  };

  struct Entry {
    Entry(JobScheduler& owner, Client& job_client) : scheduler(owner), client(job_client) {}

    JobScheduler& scheduler;
    Client& client;
    JobPtr job;
    Task task;
    State state = State::waiting;
    std::uint64_t last_slice = 0;
    TimePoint slice_start{};
    std::condition_variable resumed{};
    std::thread thread{};
  };

  void run_dispatcher();
  void run_entry(Entry& entry);
  void suspend_if_due(Entry& entry);

  // These require `mutex_`.
  void remove_finished_entries();
  bool start_next_slice();

  static thread_local Entry* current_entry_;

  std::size_t slot_count_;
  Clock clock_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Entry> entries_;
  std::map<std::string, Client> clients_;
  std::size_t waiting_count_ = 0;
  std::uint64_t slice_count_ = 0;
  bool is_cancelled_ = false;
  bool is_joining_ = false;
  bool has_stopped_ = false;
  std::thread dispatcher_;
};

}  // namespace pond
