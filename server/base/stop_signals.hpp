#pragma once

#include <csignal>
#include <vector>

namespace pond {

/// Returns the signals that request a clean exit: SIGINT, SIGTERM, and SIGHUP unless it is ignored, as under
/// nohup.
inline std::vector<int> list_stop_signals() {
  struct sigaction action {};
  sigaction(SIGHUP, nullptr, &action);
  if (action.sa_handler == SIG_IGN) return {SIGINT, SIGTERM};
  return {SIGINT, SIGTERM, SIGHUP};
}

}  // namespace pond
