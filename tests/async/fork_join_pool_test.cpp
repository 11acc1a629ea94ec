#include "async/fork_join_pool.hpp"

#include <algorithm>
#include <atomic>
#include <latch>
#include <thread>

#include "scenes/scene.hpp"
#include "support/catch.hpp"

namespace pond::testing {
namespace {

TEST_CASE("a fork-join pool runs each task once, for concurrent callers", "[fork_join_pool]") {
  ForkJoinPool pool(GENERATE(0, 1, 3));
  std::atomic<int> error_count = 0;
  const auto run_batches = [&] {
    for (int iteration = 0; iteration < 300; ++iteration) {
      std::vector<int> run_counts(iteration % 20);
      pool(iteration % 20, [&](int index) { ++run_counts.at(index); });
      if (std::count(run_counts.begin(), run_counts.end(), 1) != iteration % 20) ++error_count;
    }
  };
  std::thread other_thread(run_batches);
  run_batches();
  other_thread.join();
  CHECK(error_count == 0);
}

TEST_CASE("pool threads run concurrently with the caller", "[fork_join_pool]") {
  ForkJoinPool pool(2);
  std::latch latch(3);
  std::vector<std::thread::id> threads(3);
  pool(3, [&](int index) {
    threads[index] = std::this_thread::get_id();
    latch.arrive_and_wait();
  });
  CHECK(std::count(threads.begin(), threads.end(), std::this_thread::get_id()) == 1);
}

TEST_CASE("a task's exception reaches the caller after the other tasks finish", "[fork_join_pool]") {
  ForkJoinPool pool(1);
  std::atomic<int> run_count = 0;
  const auto task = [&](int index) {
    ++run_count;
    if (index % 3 == 0) throw std::length_error("test error");
  };
  CHECK_THROWS_AS(pool(10, task), std::length_error);
  CHECK(run_count == 10);
}

TEST_CASE("a large pond has the same hash on 4 threads as on 1", "[fork_join_pool]") {
  const Scene scene = make_rain_scene(GENERATE(Size{1501, 803}, Size{4096, 211}), 600, 0.999, 60);
  ForkJoinPool pool(3);
  int band_count = 0;
  const ParallelFor parallel_for = [&](int count, const auto& task) { pool(band_count = count, task); };
  Pond pond(scene.config);
  for (const auto& commands : scene.ticks) pond.run_tick(commands, parallel_for);
  CHECK(band_count > 2);
  CHECK(compute_hash(pond.get_state()) == compute_hash(run_scene(scene).get_state()));
}

}  // namespace
}  // namespace pond::testing
