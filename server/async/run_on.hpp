#pragma once

#include "async/event_loop.hpp"
#include "base/result.hpp"

namespace pond {

/// Runs `action` on `executor`, and passes its result or its exception to `callback` on that thread.
template <class T, class Action>
void run_on(Executor& executor, Action action, ResultCallback<T> callback) {
  executor.post([action = std::move(action), callback = std::move(callback)] {
    callback(Result<T>::try_invoke(action));
  });
}

}  // namespace pond
