#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <utility>

#include <boost/asio/awaitable.hpp>

#include "async/run_on.hpp"

namespace pond {

class AsioEventLoop;

/// A coroutine. It stays on the event loop that it was spawned on, so its locals need no locks.
template <class T = void>
using Awaitable = boost::asio::awaitable<T>;

/// Starts `coroutine` on `loop`. An exception that leaves it is logged.
void spawn(AsioEventLoop& loop, Awaitable<> coroutine);

/// Calls `start(resume)` and suspends until `resume` is called, once, from any thread. If every copy of
/// `resume` is destroyed first, so is the coroutine, on its own thread.
Awaitable<> suspend(const std::function<void(Task resume)>& start);

/// Suspends for `duration` of `loop`'s clock. `loop` is the caller's own.
Awaitable<> sleep_for(EventLoop& loop, Duration duration);

/// Calls `start(callback)` and returns the result that is passed to `callback`, or the error that `start`
/// throws. `start` captures by reference: the caller's locals last until the callback has been called.
template <class T = std::monostate, class Start>
Awaitable<Result<T>> await_result(Start start) {
  static_assert(std::is_trivially_destructible_v<Start>, "g++ 12 can destroy a lambda twice in co_await");
  std::optional<Result<T>> result;
  const std::function<void(Task)> call_start = [&](Task resume) {
    const ResultCallback<T> callback = [&result, resume = std::move(resume),
                                        is_set =
                                            std::make_shared<std::atomic<bool>>()](const Result<T>& value) {
      if (is_set->exchange(true)) return;
      result = value;
      resume();
    };
    const auto started = Result<>::try_invoke([&] { start(callback); });
    if (!started) callback(started.get_error());
  };
  co_await suspend(call_start);
  co_return std::move(*result);
}

/// Like `await_result`, but throws the error.
template <class T = std::monostate, class Start>
Awaitable<T> await_value(Start start) {
  const Result<T> result = co_await await_result<T>(start);
  co_return result.get_or_throw();
}

/// Runs `action` on `executor`, and returns its value or throws its error.
template <class Action>
Awaitable<std::invoke_result_t<Action>> await_on(Executor& executor, Action action) {
  static_assert(std::is_trivially_destructible_v<Action>, "capture by reference");
  using T = std::invoke_result_t<Action>;
  co_return co_await await_value<T>(
      [&](const ResultCallback<T>& callback) { run_on(executor, action, callback); });
}

}  // namespace pond
