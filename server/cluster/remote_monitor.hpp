#pragma once

#include <map>
#include <mutex>

#include "net/hijacked_connection.hpp"
#include "redis/cluster_registry.hpp"
#include "replay/replay_registry.hpp"
#include "room/room_catalog.hpp"

namespace pond::cluster {

/// Polls Redis for what other servers change: the metadata of rooms whose histories play here, and the
/// registrations of servers that requests were forwarded to. Thread-safe.
class RemoteMonitor {
 public:
  RemoteMonitor(redis::RedisStore& store, ReplayRegistry& replays)
      : registration_(store.get_registration()), registry_(store), replays_(replays) {}

  /// Reads a room without its lease. Empty if it has no log.
  void fetch_room(const std::string& room, ResultCallback<std::optional<RoomSummary>> callback);

  /// Applies the room's current metadata to its open histories. If it cannot be read, suspends them and
  /// fails.
  void refresh_history(const std::string& room, ResultCallback<> callback);

  /// The result follows the server's registration for as long as it is held.
  net::SharedUpstreamState watch_server(const std::string& name);

  /// Starts one poll unless the last is still in progress. Call it four times a second.
  void poll();

 private:
  struct WatchedServer {
    std::weak_ptr<std::atomic<net::UpstreamState>> state;
    int missed_poll_count = 0;
  };

  void on_server_polled(const std::string& name, const Result<std::optional<redis::Peer>>& peer);

  const redis::ServerRegistration& registration_;
  redis::ClusterRegistry registry_;
  ReplayRegistry& replays_;
  std::atomic<std::size_t> pending_poll_count_ = 0;

  std::mutex mutex_;
  std::map<std::string, WatchedServer> servers_;
};

/// Parses a stored room's header and metadata. Throws if either is invalid.
RoomSummary summarize_room(const StoredRoom& room);

}  // namespace pond::cluster
