#pragma once

#include <csignal>

#include <netinet/in.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "redis/cluster_registry.hpp"
#include "storage/blocking_store.hpp"
#include "support/project.hpp"

namespace pond::testing {

/// A real redis-server on loopback, killed by the destructor.
class RedisServer {
 public:
  RedisServer() {
    std::vector<std::string> words = {"redis-server",
                                      "--bind",
                                      "127.0.0.1",
                                      "--port",
                                      std::to_string(url_.port),
                                      "--save",
                                      "",
                                      "--dir",
                                      directory_.get_path(),
                                      "--logfile",
                                      "log"};
    std::vector<char*> arguments(words.size() + 1);
    std::transform(words.begin(), words.end(), arguments.begin(),
                   [](std::string& word) { return word.data(); });
    if (posix_spawnp(&process_, arguments[0], nullptr, nullptr, arguments.data(), environ) != 0) {
      throw std::runtime_error("cannot start redis-server");
    }
    redis::Connection probe(url_, std::chrono::seconds(1));
    wait_until([&] {
      return static_cast<bool>(Result<std::string>::try_invoke([&] { return probe.fetch_local_address(); }));
    });
  }

  ~RedisServer() {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }

  RedisServer(const RedisServer&) = delete;
  RedisServer& operator=(const RedisServer&) = delete;

  const redis::Url& get_url() const { return url_; }

  /// Runs a command with redis-cli, and returns its output without the last newline.
  std::string run_command(const std::string& command) const {
    const std::string line = "redis-cli -p " + std::to_string(url_.port) + ' ' + command;
    const std::unique_ptr<FILE, int (*)(FILE*)> output(popen(line.c_str(), "r"), pclose);
    std::string text(4096, '\0');
    text.resize(std::fread(text.data(), 1, text.size(), output.get()));
    return text.substr(0, text.rfind('\n'));
  }

 private:
  static redis::Url make_url_with_free_port() {
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t length = sizeof address;
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(probe, reinterpret_cast<sockaddr*>(&address), length) == 0) {
      getsockname(probe, reinterpret_cast<sockaddr*>(&address), &length);
    }
    close(probe);
    return redis::parse_url("redis://127.0.0.1:" + std::to_string(ntohs(address.sin_port)));
  }

  TempDirectory directory_;
  redis::Url url_ = make_url_with_free_port();
  pid_t process_ = 0;
};

/// Claims `room` for `store`, and returns its owner's name.
inline std::string claim_room(redis::RedisStore& store, const std::string& room) {
  return sync_wait<Result<redis::ClaimResult>>([&](auto callback) {
           redis::ClusterRegistry(store).claim_room(room, redis::ClaimPurpose::create, 100, callback);
         })
      .get_or_throw()
      .owner->name;
}

}  // namespace pond::testing
