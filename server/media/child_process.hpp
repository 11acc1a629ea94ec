#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <sys/types.h>

namespace pond::media {

/// A subprocess, found on the PATH and run without a shell, with a pipe to its standard input. Not
/// thread-safe.
class ChildProcess {
 public:
  /// Throws `std::system_error` if it cannot be started. `write` and `wait` throw `std::runtime_error` if the
  /// program neither reads nor exits for `stall_timeout`.
  explicit ChildProcess(std::vector<std::string> arguments,
                        std::chrono::milliseconds stall_timeout = std::chrono::minutes(10));

  /// Kills the process, unless `wait` has returned.
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  /// Writes `bytes` to its standard input. Returns false if the process has closed it.
  [[nodiscard]] bool write(std::span<const std::uint8_t> bytes) const;

  /// Closes its standard input and waits for its exit. Returns true for exit status 0.
  bool wait();

  pid_t get_pid() const { return pid_; }

 private:
  /// Calls `is_ready`, which may block for one `poll_interval`, until it returns true.
  void wait_until(const std::function<bool()>& is_ready) const;

  std::string name_;
  std::chrono::milliseconds stall_timeout_;
  pid_t pid_ = 0;
  bool has_exited_ = false;
  int stdin_descriptor_ = -1;
};

}  // namespace pond::media
