#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "limits/client_limiter.hpp"
#include "net/listen_options.hpp"
#include "redis/url.hpp"
#include "room/room_manager.hpp"
#include "storage/room_store.hpp"
#include "web/trust_options.hpp"

namespace pond::app {

/// The settings of `pond serve`: see docs/operating.md.
struct ServerOptions {
  net::ListenOptions listen;
  unsigned threads = 1;
  double max_load = 0.9;  // see `OverloadDetector`
  std::filesystem::path data_directory;
  std::optional<redis::Url> redis;  // in place of `data_directory`
  std::string advertised_host;      // for the cluster's other servers; empty for the address that Redis sees
  StorageLimits storage_limits;
  web::TrustOptions trust;
  RoomLimits rooms;
  ClientLimits per_address;
  std::map<std::string, std::filesystem::path> looping_replays;  // log files, by replay id

  /// If set, rooms use the store that it returns, which wraps the real one. For injecting faults.
  std::function<std::unique_ptr<RoomStore>(RoomStore&)> decorate_store;
};

/// The whole server, on its own threads. The constructor starts it, and the destructor shuts it down.
class Server {
 public:
  explicit Server(const ServerOptions& options, const Clock& clock = std::chrono::steady_clock::now);
  ~Server();

  std::uint16_t get_port() const;

  /// Blocks until every event loop has run its due tasks. For tests, after advancing the clock.
  void drain();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace pond::app
