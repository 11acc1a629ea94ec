#include "client/client_event_loop.hpp"

#include <thread>

#include "support/catch.hpp"

namespace pond::testing {

TEST_CASE("the client loop runs one task at a time on the caller's thread, and propagates exceptions",
          "[client]") {
  client::ClientEventLoop loop;
  std::vector<std::thread::id> thread_ids;
  const auto record_thread = [&] { thread_ids.push_back(std::this_thread::get_id()); };
  const TimePoint due = loop.now() + std::chrono::milliseconds(2);
  loop.post([] { throw std::length_error("posted task"); });
  CHECK_THROWS_AS(loop.run_until([] { return false; }), std::length_error);

  loop.post_at(due, [] { throw std::length_error("timer task"); });
  loop.post_at(due, record_thread);
  loop.post_at(due, record_thread);
  CHECK_THROWS_AS(loop.run_until([&] { return !thread_ids.empty(); }), std::length_error);
  loop.run_until([&] { return !thread_ids.empty(); });
  CHECK(thread_ids == std::vector{std::this_thread::get_id()});
  loop.run_until([&] { return thread_ids.size() == 2; });
  CHECK(loop.now() >= due);
}

}  // namespace pond::testing
