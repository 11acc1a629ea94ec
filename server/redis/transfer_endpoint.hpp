#pragma once

#include "redis/cluster_registry.hpp"
#include "storage/room_transfer.hpp"

namespace pond::redis {

/// Holds a room's lease during its transfer, so that no server loads it.
class RedisTransferEndpoint final : public TransferEndpoint {
 public:
  /// `store` is `redis`, or a decorator of it. `redis` must advertise port 0, which marks it as no server.
  RedisTransferEndpoint(RoomStore& store, RedisStore& redis) : TransferEndpoint(store), redis_(redis) {}

  void acquire(const std::string& room) override;
  void release(const std::string& room) override { ClusterRegistry(redis_).release(room); }

 private:
  RedisStore& redis_;
};

}  // namespace pond::redis
