#include "redis/transfer_endpoint.hpp"

#include <thread>

#include "async/sync_wait.hpp"

namespace pond::redis {

void RedisTransferEndpoint::acquire(const std::string& room) {
  constexpr std::size_t unlimited_rooms = std::size_t{1} << 50;
  // The leases of a transfer that was killed last as long as its registration.
  const TimePoint deadline = std::chrono::steady_clock::now() + 2 * ServerRegistration::time_to_live;
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
    const ClaimResult claim =
        sync_wait<Result<ClaimResult>>([&](auto callback) {
          ClusterRegistry(redis_).claim_room(room, ClaimPurpose::create, unlimited_rooms, callback);
        }).get_or_throw();
    if (claim.owner->name == redis_.get_registration().get_name()) return;
    if (!claim.owner->address.ends_with(":0")) {
      throw RequestError(
          ErrorCode::conflict,
          "a server is using it; stop the servers, or wait until it has been empty for two minutes");
    }
    if (std::chrono::steady_clock::now() > deadline) {
      throw RequestError(ErrorCode::conflict, "another pond move is using it");
    }
  }
}

}  // namespace pond::redis
