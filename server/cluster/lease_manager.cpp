#include "cluster/lease_manager.hpp"

namespace pond::cluster {
namespace {

using namespace std::chrono_literals;

// Both exceed the Redis response timeout, so no lease is released while a claim for it is in progress.
constexpr Duration idle_room_lease_timeout = 20s;
constexpr Duration name_reservation_timeout = 6s;

constexpr Duration usage_report_interval = 1min;  // while the connection count is unchanged
constexpr Duration expiry_check_interval = 10s;

}  // namespace

LeaseManager::LeaseManager(redis::RedisStore& store, RoomManager& rooms, Clock clock, RoomLimits limits)
    : registration_(store.get_registration()),
      registry_(store),
      rooms_(rooms),
      clock_(std::move(clock)),
      limits_(limits) {
  rooms_.get_catalog().enable_cluster_mode();
}

void LeaseManager::locate_owner(const std::string& room, redis::ClaimPurpose purpose,
                                ResultCallback<std::optional<redis::Peer>> callback) {
  std::unique_lock lock(mutex_);
  const bool is_stopping = is_stopping_;
  if (const auto found = leases_.find(room); found != leases_.end()) found->second.last_requested = clock_();
  lock.unlock();
  if (is_stopping) return callback(make_shutdown_error());

  const auto on_claim = [this, room, term = registration_.get_term(),
                         callback = std::move(callback)](const Result<redis::ClaimResult>& claim) {
    callback(Result<std::optional<redis::Peer>>::try_invoke([&] {
      const bool is_own = claim.get_or_throw().owner && claim->owner->name == registration_.get_name();
      if (is_own) acquire_room(room, term, claim->room);
      return claim->owner;
    }));
  };
  registry_.claim_room(room, purpose, limits_.stored_rooms, on_claim);
}

void LeaseManager::acquire_room(const std::string& room, std::uint64_t term,
                                const std::optional<StoredRoom>& stored) {
  const std::lock_guard lock(mutex_);
  if (is_stopping_ || term != registration_.get_term()) throw make_room_moving_error();
  // What was loaded under a previous lease may be out of date.
  const auto previous = leases_.find(room);
  if (previous != leases_.end() && (previous->second.term != term || previous->second.is_releasing) &&
      !rooms_.unregister_room(room)) {
    throw make_room_moving_error();
  }
  LeaseState& lease = leases_[room];
  lease.term = term;
  lease.last_requested = clock_();
  lease.is_releasing = false;
  stored ? rooms_.get_catalog().register_stored_room(*stored) : rooms_.get_catalog().reserve_name(room);
}

void LeaseManager::release_stale_leases() {
  const TimePoint now = clock_();
  if (limits_.retention && now >= next_expiry_check_) {
    next_expiry_check_ = now + expiry_check_interval;
    acquire_expired_rooms();
  }
  const std::lock_guard lock(mutex_);
  for (auto entry = leases_.begin(); entry != leases_.end();) {
    auto& [room, lease] = *entry;
    const bool is_released =
        (lease.is_releasing || !update_and_should_keep(room, lease, now)) && try_release(room, lease);
    entry = is_released ? leases_.erase(entry) : std::next(entry);
  }
}

void LeaseManager::release_if_unused(const std::string& room) {
  const std::lock_guard lock(mutex_);
  const auto found = leases_.find(room);
  if (found != leases_.end() && !rooms_.is_busy(room) && try_release(room, found->second)) {
    leases_.erase(found);
  }
}

bool LeaseManager::try_release(const std::string& room, LeaseState& lease) {
  lease.is_releasing = true;
  if (!rooms_.unregister_room(room)) return false;
  if (lease.term == registration_.get_term()) registry_.release(room);
  return true;
}

bool LeaseManager::update_and_should_keep(const std::string& room, LeaseState& lease, TimePoint now) {
  if (lease.term != registration_.get_term()) return false;
  const auto connection_count = rooms_.get_connection_count(room);
  if (connection_count && (*connection_count != lease.reported_connection_count ||
                           now - lease.last_usage_report >= usage_report_interval)) {
    lease.reported_connection_count = *connection_count;
    lease.last_usage_report = now;
    registry_.record_usage(room, *connection_count);
  }
  return rooms_.is_busy(room) ||
         now - lease.last_requested <
             (rooms_.get_catalog().contains(room) ? idle_room_lease_timeout : name_reservation_timeout);
}

/// `RoomManager` then deletes those that are still past the retention time.
void LeaseManager::acquire_expired_rooms() {
  registry_.list_expired(*limits_.retention, [this](const Result<std::vector<std::string>>& rooms) {
    if (!rooms) return;
    for (const std::string& room : *rooms) {
      locate_owner(room, redis::ClaimPurpose::open, [](const auto& /*owner*/) {});
    }
  });
}

void LeaseManager::release_all_rooms() {
  const std::lock_guard lock(mutex_);
  is_stopping_ = true;
  for (const auto& [room, lease] : leases_) rooms_.unregister_room(room);
  leases_.clear();
}

}  // namespace pond::cluster
