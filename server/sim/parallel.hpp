#pragma once

#include <functional>

namespace pond {

/// Calls `task(0)` to `task(count - 1)`, in any order and on any threads, and returns when all have finished.
/// The caller injects it, because the simulation owns no threads.
using ParallelFor = std::function<void(int count, const std::function<void(int)>& task)>;

}  // namespace pond
