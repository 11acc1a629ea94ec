#include "async/coroutine.hpp"

#include <future>
#include <set>

#include "async/asio_event_loop.hpp"
#include "async/worker_pool.hpp"
#include "support/catch.hpp"

namespace pond::testing {
namespace {

struct CoroutineLog {
  std::vector<std::string> events;
  std::set<std::thread::id> threads;
  std::promise<void> destroyed;
};

Awaitable<> await_each_outcome(Executor& pool, CoroutineLog& log) {
  const auto record = [&](const std::string& event) {
    log.events.push_back(event);
    log.threads.insert(std::this_thread::get_id());
  };
  const std::shared_ptr<void> local(nullptr, [&](void* /*null*/) {
    record("destroyed");
    log.destroyed.set_value();
  });

  const std::string value = co_await await_on(pool, [] { return std::string("value"); });
  record(value);
  const auto thrown =
      co_await await_result([](auto /*callback*/) { throw RequestError(ErrorCode::conflict, "thrown"); });
  record(thrown.get_error().what());
  const std::string first = co_await await_value<std::string>([](auto callback) {
    callback(std::string("first"));
    callback(std::string("second"));
  });
  record(first);
  co_await await_value([&](auto callback) { pool.post([dropped = std::move(callback)] {}); });
  record("resumed without a callback");
}

}  // namespace

TEST_CASE("a coroutine resumes once on its own thread, and is destroyed there if its callback is dropped",
          "[async]") {
  AsioEventLoop loop(std::chrono::steady_clock::now);
  WorkerPool pool(1);
  CoroutineLog log;
  spawn(loop, await_each_outcome(pool, log));
  log.destroyed.get_future().wait();
  loop.drain();
  CHECK(log.events == std::vector<std::string>{"value", "thrown", "first", "destroyed"});
  CHECK(log.threads.size() == 1);
}

}  // namespace pond::testing
