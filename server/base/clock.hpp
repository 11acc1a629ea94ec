#pragma once

#include <chrono>
#include <functional>

namespace pond {

using TimePoint = std::chrono::steady_clock::time_point;
using Duration = std::chrono::steady_clock::duration;

/// Returns the current time. It is injected so that tests can advance it. Thread-safe.
using Clock = std::function<TimePoint()>;

}  // namespace pond
