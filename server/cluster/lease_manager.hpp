#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "redis/cluster_registry.hpp"
#include "room/room_manager.hpp"

namespace pond::cluster {

/// This server's room leases. It registers a room in the catalog when it acquires the lease, and unregisters
/// it when the room is idle or the lease is lost. Thread-safe.
class LeaseManager {
 public:
  LeaseManager(redis::RedisStore& store, RoomManager& rooms, Clock clock, RoomLimits limits);

  /// Returns the room's owner, after acquiring the lease if it was free. Empty if the room does not exist.
  void locate_owner(const std::string& room, redis::ClaimPurpose purpose,
                    ResultCallback<std::optional<redis::Peer>> callback);

  /// Frees the lease of a room that this server has no capacity to load, for another server to acquire.
  void release_if_unused(const std::string& room);

  /// Releases idle and lost leases. Call it a few times a second, from one thread.
  void release_stale_leases();

  /// Closes every room, and acquires no more.
  void release_all_rooms();

 private:
  struct LeaseState {
    std::uint64_t term = 0;  // of the lease
    TimePoint last_requested;
    TimePoint last_usage_report{};
    std::size_t reported_connection_count = 0;
    bool is_releasing = false;
  };

  void acquire_room(const std::string& room, std::uint64_t term, const std::optional<StoredRoom>& stored);
  void acquire_expired_rooms();

  // These require `mutex_`.
  bool try_release(const std::string& room, LeaseState& lease);
  bool update_and_should_keep(const std::string& room, LeaseState& lease, TimePoint now);

  const redis::ServerRegistration& registration_;
  redis::ClusterRegistry registry_;
  RoomManager& rooms_;
  Clock clock_;
  RoomLimits limits_;
  TimePoint next_expiry_check_;

  std::mutex mutex_;
  std::map<std::string, LeaseState> leases_;
  bool is_stopping_ = false;
};

}  // namespace pond::cluster
