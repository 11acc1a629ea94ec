#include "async/asio_event_loop.hpp"
#include "async/run_on.hpp"
#include "async/sync_wait.hpp"
#include "async/worker_pool.hpp"
#include "base/result.hpp"
#include "protocol/error_helpers.hpp"
#include "support/catch.hpp"

namespace pond::testing {

TEST_CASE("a pool and a loop keep running after a task throws, and run_on reports the exception", "[async]") {
  WorkerPool pool(1);
  AsioEventLoop loop(std::chrono::steady_clock::now);
  const auto throw_error = [] { throw std::logic_error("/a/private/path"); };
  for (Executor* executor : std::initializer_list<Executor*>{&pool, &loop}) {
    executor->post(throw_error);
    executor->post([] { throw 1; });
    const auto result =
        sync_wait<Result<>>([&](auto callback) { run_on<std::monostate>(*executor, throw_error, callback); });
    CHECK(format_error_text(result.get_error()) ==
          "internal_error: internal server error; the server's log has the cause");
  }
}

TEST_CASE("a timer that throws stops no other timer", "[async]") {
  AsioEventLoop loop(std::chrono::steady_clock::now);
  CHECK(sync_wait<bool>([&](auto callback) {
    loop.post([&loop, callback] {
      loop.post_at(loop.now(), [] { throw std::bad_alloc(); });
      loop.post_at(loop.now(), [callback] { callback(true); });
    });
  }));
}

}  // namespace pond::testing
