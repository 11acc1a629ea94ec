#pragma once

#include <optional>
#include <string>
#include <vector>

#include "redis/redis_store.hpp"

namespace pond::redis {

/// A registered server.
struct Peer {
  std::string name;
  std::string address;  // HOST:PORT
};

/// Determines which names `claim_room` may lease.
enum class ClaimPurpose {
  open,    // only an existing room
  visit,   // also an unused name
  create,  // also the name of a deleted room
};

struct ClaimResult {
  std::optional<Peer> owner;       // empty if there is no such room
  std::optional<StoredRoom> room;  // if the owner is this server, and the room has a log
};

struct PublicRooms {
  std::size_t total = 0;
  std::vector<std::pair<StoredRoom, std::size_t>> page;  // with their connection counts
};

/// Queries the cluster's rooms, servers and leases in Redis. Thread-safe and non-blocking.
class ClusterRegistry {
 public:
  explicit ClusterRegistry(RedisStore& store) : store_(store) {}

  /// Returns the room's owner, and acquires the lease if there is none. An unused name is leased only if
  /// fewer than `max_rooms` rooms exist.
  void claim_room(const std::string& room, ClaimPurpose purpose, std::size_t max_rooms,
                  ResultCallback<ClaimResult> callback);

  /// Reads a room without taking its lease. Empty if it has no log, and an error if it was deleted.
  void inspect_room(const std::string& room, ResultCallback<std::optional<StoredRoom>> callback);

  /// Releases this server's lease on `room`. Errors are ignored.
  void release(const std::string& room);
  /// Updates the room's last-used time and its connection count. Errors are ignored.
  void record_usage(const std::string& room, std::size_t connections);

  /// Returns the server's address, or empty if its registration has expired.
  void find_server(const std::string& name, ResultCallback<std::optional<Peer>> callback);

  /// Returns a page of public rooms, by descending connection count.
  void list_public(std::size_t offset, std::size_t limit, ResultCallback<PublicRooms> callback);

  /// Returns up to 100 rooms that have been unused for `idle_duration`.
  void list_expired(Duration idle_duration, ResultCallback<std::vector<std::string>> callback);

 private:
  template <class T, class Read>
  void send_query(const std::string& action, const std::string& room, const ScriptArguments& arguments,
                  ResultCallback<T> callback, Read read);

  RedisStore& store_;
};

}  // namespace pond::redis
