#include "media/child_process.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace pond::media {

namespace {

constexpr std::chrono::milliseconds poll_interval{5};

}  // namespace

ChildProcess::ChildProcess(std::vector<std::string> arguments, std::chrono::milliseconds stall_timeout)
    : name_(arguments.at(0)), stall_timeout_(stall_timeout) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);

  std::array<int, 2> pipe{};
  if (::pipe2(pipe.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  const auto [read_end, write_end] = pipe;
  ::fcntl(write_end, F_SETPIPE_SZ, 1 << 20);  // fewer switches between the two programs
  ::fcntl(write_end, F_SETFL, O_NONBLOCK);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, read_end, STDIN_FILENO);
  const int error = ::posix_spawnp(&pid_, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  ::close(read_end);
  stdin_descriptor_ = write_end;
  if (error == 0) return;
  ::close(stdin_descriptor_);
  throw std::system_error(error, std::generic_category(), "cannot run " + arguments[0]);
}

ChildProcess::~ChildProcess() {
  if (stdin_descriptor_ >= 0) ::close(stdin_descriptor_);
  if (has_exited_) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

bool ChildProcess::write(std::span<const std::uint8_t> bytes) const {
  while (!bytes.empty()) {
    wait_until([this] {
      pollfd writable{stdin_descriptor_, POLLOUT, 0};
      return ::poll(&writable, 1, static_cast<int>(poll_interval.count())) > 0;
    });
    const ssize_t count = ::write(stdin_descriptor_, bytes.data(), bytes.size());
    if (count < 0) return false;
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
  return true;
}

bool ChildProcess::wait() {
  ::close(std::exchange(stdin_descriptor_, -1));
  int status = 0;
  pid_t reaped = 0;
  wait_until([&] {
    reaped = ::waitpid(pid_, &status, WNOHANG);
    if (reaped == 0) std::this_thread::sleep_for(poll_interval);
    return reaped != 0;
  });
  has_exited_ = true;
  return reaped == pid_ && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

// It counts intervals and reads no clock, so the time that a job spends suspended by its shell is not
// counted.
void ChildProcess::wait_until(const std::function<bool()>& is_ready) const {
  for (auto remaining = stall_timeout_ / poll_interval; !is_ready(); --remaining) {
    if (remaining > 0) continue;
    throw std::runtime_error(fmt::format("{} made no progress for {} ms", name_, stall_timeout_.count()));
  }
}

}  // namespace pond::media
