#pragma once

namespace pond {

/// Logs the exception that is being handled. Call it only from a `catch` block.
void log_current_exception();

/// Runs `task` and logs any exception, so that it cannot end the thread. Returns false if `task` threw.
template <class Function>
bool run_guarded(Function&& task) {
  try {
    task();
    return true;
  } catch (...) {
    log_current_exception();
    return false;
  }
}

}  // namespace pond
