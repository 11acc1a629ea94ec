#pragma once

#include <atomic>
#include <memory>

#include "faults/api_client.hpp"
#include "faults/fault_injector.hpp"
#include "redis/url.hpp"
#include "storage/room_transfer.hpp"
#include "support/project.hpp"

namespace pond::app {
class Server;
}

namespace pond::testing {

inline constexpr const char* simulation_operator_token = "simulation-operator-token";

/// A store that is opened without a server, for `transfer_room`.
struct OfflineStore {
  std::unique_ptr<RoomStore> inner;
  std::unique_ptr<RoomStore> faulty;
  std::unique_ptr<TransferEndpoint> endpoint;  // uses `faulty`
};

/// A real server over a `FaultyStore`, its client, and a second data directory to move rooms to.
class Deployment {
 public:
  /// Without `redis_url`, rooms are in files. The server is stopped at first.
  explicit Deployment(std::optional<redis::Url> redis_url);
  ~Deployment();

  /// Throws if the store cannot be listed.
  void start_server();
  void stop_server();

  /// Advances the server's clock, so that its retry timers expire.
  void advance_clock(Duration duration);

  /// The running server's store, without faults.
  RoomStore& get_inner_store() const { return *inner_store_; }

  /// The server's store. The server must be stopped.
  OfflineStore open_primary_store();
  OfflineStore open_secondary_store();

  FaultInjector injector;
  ApiClient client;

 private:
  OfflineStore open_file_store(const std::filesystem::path& data_directory);

  std::optional<redis::Url> redis_url_;
  TempDirectory primary_directory_;
  TempDirectory secondary_directory_;
  std::atomic<Duration::rep> clock_offset_ = 0;
  RoomStore* inner_store_ = nullptr;
  std::unique_ptr<app::Server> server_;
};

}  // namespace pond::testing
