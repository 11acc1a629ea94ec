#pragma once

#include <future>
#include <memory>

namespace pond {

/// Calls `start(callback)`, blocks until `callback(result)` is called, and returns `result`.
template <class Value, class Start>
Value sync_wait(Start start) {
  const auto promise = std::make_shared<std::promise<Value>>();
  auto future = promise->get_future();
  start([promise](const Value& result) { promise->set_value(result); });
  return future.get();
}

}  // namespace pond
