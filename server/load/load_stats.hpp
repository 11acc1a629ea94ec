#pragma once

#include <map>
#include <set>
#include <string>

#include "client/room_client.hpp"
#include "load/histogram.hpp"

namespace pond::load {

/// Statistics of a set of bots over a time interval. Not thread-safe.
struct LoadStats {
  struct ErrorSummary {
    std::uint64_t count = 0;
    std::string example;
  };

  // Of healthy bots: those that are neither slow nor stalled.
  Histogram latency;
  Histogram frame_gap;
  std::uint64_t healthy_frame_count = 0;
  std::uint64_t resync_count = 0;

  // Of all bots.
  Histogram join;
  std::uint64_t frame_count = 0;
  std::uint64_t bytes = 0;
  std::uint64_t command_count = 0;
  std::map<std::string, ErrorSummary> errors;  // by kind
  std::set<std::string> limits;                // messages about the resource limits reached

  Histogram generator_lag;  // how late the load generator's timers fired

  /// Counts `count` errors of `kind`. The first `example` of each kind is kept.
  void add_error(const std::string& kind, std::string_view example, std::uint64_t count = 1);

  /// Calls `add_error`, and adds to `limits` if a resource limit caused `failure`.
  void add_failure(const std::string& kind, const client::ClientError& failure);

  /// Merges the statistics that include the ramp: errors, joins and totals.
  void merge_events(const LoadStats& other);

  /// Merges all statistics, including those measured only at full load.
  void merge(const LoadStats& other);

  std::uint64_t get_error_count() const;
};

}  // namespace pond::load
