#include "async/job_scheduler.hpp"

#include <future>
#include <latch>

#include "support/catch.hpp"

namespace pond::testing {
namespace {

using namespace std::chrono_literals;

/// A scheduler with one slot, on a clock that only its jobs advance.
struct SchedulerFixture {
  /// Starts a job that appends `label` to `order` in each of its `slice_count` slices.
  void start_job(const std::string& client_id, char label, int slice_count) {
    const auto job = std::make_shared<Job>(client_id);
    scheduler.start_job(job, [=, this] {
      started.wait();
      for (int slice = 0; slice < slice_count; ++slice) {
        if (slice > 0) job->yield();
        order += label;
        now = now.load() + 6ms;
      }
    });
  }

  std::atomic<TimePoint> now{};
  std::latch started{1};
  std::string order;
  JobScheduler scheduler{1, [this] { return now.load(); }};
};

}  // namespace

TEST_CASE("time slices alternate between clients, however many jobs each has", "[jobs]") {
  SchedulerFixture fixture;
  for (const char label : {'a', 'b', 'c'}) fixture.start_job("greedy", label, 2);
  fixture.start_job("other", 'X', 3);
  fixture.started.count_down();
  fixture.scheduler.join();
  CHECK(fixture.order == "aXbXcXabc");
}

TEST_CASE("a job that blocks without yielding loses its slot", "[jobs]") {
  SchedulerFixture fixture;
  std::promise<void> has_blocked;
  std::promise<void> has_second_run;
  fixture.scheduler.start_job(std::make_shared<Job>("a"), [&] {
    has_blocked.set_value();
    has_second_run.get_future().wait();
    fixture.order += 'a';
  });
  has_blocked.get_future().wait();
  fixture.scheduler.start_job(std::make_shared<Job>("b"), [&] {
    fixture.order += 'b';
    has_second_run.set_value();
  });
  fixture.now = TimePoint() + 1s;
  fixture.scheduler.join();
  CHECK(fixture.order == "ba");
}

TEST_CASE("cancel_all ends running and later jobs with an error", "[jobs]") {
  JobScheduler scheduler(1);
  std::atomic<int> error_count = 0;
  const auto start_endless_job = [&] {
    const auto spin = [](const Job& job) {
      while (true) job.yield();
    };
    run_job<std::monostate>(scheduler, std::make_shared<Job>(), spin, [&](const Result<>& result) {
      if (!result && is_temporary(result.get_error().get_code())) ++error_count;
    });
  };
  start_endless_job();
  start_endless_job();
  scheduler.cancel_all();
  start_endless_job();
  scheduler.join();
  CHECK(error_count == 3);
}

}  // namespace pond::testing
