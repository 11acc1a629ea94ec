#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/keyed_quota.hpp"
#include "base/token_bucket.hpp"
#include "sim/geometry.hpp"

namespace pond {

/// The limits of one IP address. The defaults fit a school behind one NAT.
struct ClientLimits {
  std::size_t connections = 1000;
  std::size_t ponds = 100;            // distinct rooms and replays in use
  std::size_t cells = (1 << 27) / 3;  // of those ponds, tiles and copies; the largest wall fits
  double log_bytes = 1e9;             // the burst; it refills at 10% per day
};

/// Each has a token bucket for each IP address.
enum class Resource {
  input_bytes,
  messages,
  command_work,  // `WorkUnits`
  log_bytes,
  new_rooms,
  key_frame_cells,  // separate from `picture_cells`, so that lobby thumbnails cannot block joins
  picture_cells,
  replay_seconds
};

/// Enforces the limits of one IP address. Thread-safe. A request past a limit throws `rate_limited`.
class ClientLimiter {
 public:
  /// A limiter that allows everything.
  ClientLimiter() = default;
  explicit ClientLimiter(const ClientLimits& limits);

  /// Subtracts `amount` from the bucket of `resource`, or throws if it holds too little.
  void consume_or_throw(Resource resource, double amount, TimePoint now);

  /// Subtracts `amount` from the bucket, which may become negative, and returns the time until it is back at
  /// 0. Until then `consume_or_throw` throws, even for an `amount` of 0.
  Duration charge(Resource resource, double amount, TimePoint now);

  // Each permit counts against its quota until it is destroyed.
  Quota::Permit acquire_connection_permit();
  Quota::Permit acquire_job_permit();  // for uploading, opening or forking a replay
  Quota::Permit acquire_pond_permit(const void* identity, std::size_t cells);  // each `identity` counts once
  Quota::Permit acquire_cell_permit(const void* identity,
                                    Rect area);  // for a tile or a copy; each pair counts once
  Quota::Permit acquire_mjpeg_permit(std::size_t pixels_per_second);

  /// Whether it has no connection and every bucket is full, so that a new limiter would be equal.
  bool is_idle(TimePoint now);

 private:
  struct Quotas {
    Quota connections;
    Quota jobs;
    Quota jpeg_pixels_per_second;
    KeyedQuota<std::pair<const void*, Rect>> ponds;  // the rectangle is empty for a pond itself
  };

  Quota::Permit acquire_cells(const void* identity, Rect area, std::size_t cells);

  std::unique_ptr<Quotas> quotas_;  // null if it allows everything
  std::mutex mutex_;
  double log_bytes_limit_ = 0;
  std::vector<TokenBucket> buckets_;  // indexed by `Resource`
};

/// The limiters of recently seen IP addresses, in memory only. Thread-safe.
class ClientLimiterRegistry {
 public:
  explicit ClientLimiterRegistry(const ClientLimits& limits) : limits_(limits) {}

  /// `network_prefix` is an IPv4 address or an IPv6 /64.
  std::shared_ptr<ClientLimiter> get_or_create(const std::string& network_prefix);
  const std::shared_ptr<ClientLimiter>& get_unlimited() const { return unlimited_; }
  void evict_idle_clients(TimePoint now);

 private:
  ClientLimits limits_;
  std::shared_ptr<ClientLimiter> unlimited_ = std::make_shared<ClientLimiter>();
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<ClientLimiter>> limiters_;
};

}  // namespace pond
