#include "limits/client_limiter.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/request_error.hpp"

namespace pond {
namespace {

constexpr std::size_t max_limiter_count = 100'000;
constexpr std::size_t max_job_count = 4;
constexpr std::size_t max_jpeg_pixels_per_second = 500'000'000;  // half of the server's

struct RateLimit {
  std::string_view violation;
  std::string_view unit;
  double per_second;
  double burst;
};

/// Indexed by `Resource`.
std::array<RateLimit, 8> get_rate_limits(double log_bytes) {
  return {{
      {"is sending too much", "bytes", 1e7, 2e7},                          // 24,000 short messages per second
      {"is sending too many messages", "messages", 10'000, 20'000},        // 40 people with 4 fingers each
      {"is sending too many large commands", "work units", 1.5e9, 1.5e9},  // half of a room's limit
      {"has exceeded its disk quota", "bytes", log_bytes / 10 / 86'400, log_bytes},
      {"has made too many rooms", "rooms", 1.0 / 60, 200},
      {"is joining too often", "key frame cells", 2e7, 2e8},  // 150 joins per second at 480x270
      {"is asking for too many pictures", "cells", 2e7, 2e8},
      {"has opened too many long replays", "seconds", 0.1, 120},
  }};
}

[[noreturn]] void throw_limit_error(std::string_view violation) {
  throw RequestError(ErrorCode::rate_limited, fmt::format("your IP address {}; try again later", violation));
}

}  // namespace

ClientLimiter::ClientLimiter(const ClientLimits& limits)
    : quotas_(new Quotas{Quota(limits.connections),
                         Quota(max_job_count),
                         Quota(max_jpeg_pixels_per_second),
                         {limits.ponds, limits.cells}}),
      log_bytes_limit_(limits.log_bytes) {
  for (const RateLimit& limit : get_rate_limits(limits.log_bytes)) {
    buckets_.emplace_back(limit.per_second, limit.burst);
  }
}

void ClientLimiter::consume_or_throw(Resource resource, double amount, TimePoint now) {
  if (!quotas_) return;
  const auto index = static_cast<std::size_t>(resource);
  const std::lock_guard lock(mutex_);
  if (buckets_.at(index).try_consume(amount, now)) return;
  const RateLimit limit = get_rate_limits(log_bytes_limit_).at(index);
  throw_limit_error(fmt::format("{} (the limit is {:.0f} {}, then {:.0f} per minute)", limit.violation,
                                limit.burst, limit.unit, 60 * limit.per_second));
}

Duration ClientLimiter::charge(Resource resource, double amount, TimePoint now) {
  if (!quotas_) return {};
  const std::lock_guard lock(mutex_);
  return buckets_.at(static_cast<std::size_t>(resource)).consume(amount, now);
}

Quota::Permit ClientLimiter::acquire_connection_permit() {
  if (!quotas_) return nullptr;
  if (auto permit = quotas_->connections.try_acquire()) return permit;
  throw_limit_error(fmt::format("may have at most {} connections", quotas_->connections.get_limit()));
}

Quota::Permit ClientLimiter::acquire_job_permit() {
  if (!quotas_) return nullptr;
  if (auto permit = quotas_->jobs.try_acquire()) return permit;
  throw_limit_error(fmt::format("may open at most {} replays at a time", max_job_count));
}

Quota::Permit ClientLimiter::acquire_pond_permit(const void* identity, std::size_t cells) {
  return acquire_cells(identity, {}, cells);
}

Quota::Permit ClientLimiter::acquire_cell_permit(const void* identity, Rect area) {
  return acquire_cells(identity, area, area.get_size().get_area());
}

Quota::Permit ClientLimiter::acquire_cells(const void* identity, Rect area, std::size_t cells) {
  if (!quotas_) return nullptr;
  auto& ponds = quotas_->ponds;
  if (auto permit = ponds.try_acquire({identity, area}, cells, area.empty() ? 1 : 0)) return permit;
  throw_limit_error(fmt::format("may use at most {} rooms and replays, of {} cells in all, including tiles",
                                ponds.get_max_count(), ponds.get_max_size()));
}

Quota::Permit ClientLimiter::acquire_mjpeg_permit(std::size_t pixels_per_second) {
  if (!quotas_) return nullptr;
  if (auto permit = quotas_->jpeg_pixels_per_second.try_acquire(pixels_per_second)) return permit;
  throw_limit_error(
      fmt::format("may stream at most {} pixels per second of Motion JPEG, and asked for {} more",
                  max_jpeg_pixels_per_second, pixels_per_second));
}

bool ClientLimiter::is_idle(TimePoint now) {
  const std::lock_guard lock(mutex_);
  return quotas_->connections.get_used() == 0 &&
         std::all_of(buckets_.begin(), buckets_.end(),
                     [&](TokenBucket& bucket) { return bucket.is_full(now); });
}

std::shared_ptr<ClientLimiter> ClientLimiterRegistry::get_or_create(const std::string& network_prefix) {
  const std::lock_guard lock(mutex_);
  if (const auto found = limiters_.find(network_prefix); found != limiters_.end()) return found->second;
  if (limiters_.size() >= max_limiter_count) {
    // Bounds the memory: addresses without a connection are evicted even if their buckets are not full.
    std::erase_if(limiters_, [](const auto& entry) { return entry.second.use_count() == 1; });
  }
  return limiters_[network_prefix] = std::make_shared<ClientLimiter>(limits_);
}

void ClientLimiterRegistry::evict_idle_clients(TimePoint now) {
  const std::lock_guard lock(mutex_);
  std::erase_if(limiters_, [&](const auto& entry) {
    return entry.second.use_count() == 1 && entry.second->is_idle(now);
  });
}

}  // namespace pond
