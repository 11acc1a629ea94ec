#include "load/load_stats.hpp"

namespace pond::load {
namespace {

constexpr std::size_t max_limit_messages = 16;

}  // namespace

void LoadStats::add_error(const std::string& kind, std::string_view example, std::uint64_t count) {
  if (count == 0) return;
  ErrorSummary& entry = errors[kind];
  if (entry.count == 0) entry.example = example;
  entry.count += count;
}

void LoadStats::add_failure(const std::string& kind, const client::ClientError& failure) {
  add_error(kind, failure.message);
  if (limits.size() >= max_limit_messages) return;
  if (failure.code == "server_full" || failure.code == "rate_limited" || failure.code == "not_stored") {
    limits.insert("the server rejected some of the load: " + failure.message);
  } else if (failure.message.ends_with(client::port_exhaustion_message)) {
    limits.insert("the generator ran out of ports; widen net.ipv4.ip_local_port_range, or add a machine");
  }
}

void LoadStats::merge_events(const LoadStats& other) {
  join.merge(other.join);
  frame_count += other.frame_count;
  bytes += other.bytes;
  command_count += other.command_count;
  resync_count += other.resync_count;
  for (const auto& [kind, entry] : other.errors) add_error(kind, entry.example, entry.count);
  if (limits.size() < max_limit_messages) limits.insert(other.limits.begin(), other.limits.end());
}

void LoadStats::merge(const LoadStats& other) {
  merge_events(other);
  latency.merge(other.latency);
  frame_gap.merge(other.frame_gap);
  healthy_frame_count += other.healthy_frame_count;
  generator_lag.merge(other.generator_lag);
}

std::uint64_t LoadStats::get_error_count() const {
  std::uint64_t count = 0;
  for (const auto& [kind, entry] : errors) count += entry.count;
  return count;
}

}  // namespace pond::load
