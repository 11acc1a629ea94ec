#pragma once

#include <algorithm>
#include <deque>
#include <utility>

#include "protocol/server_message.hpp"

namespace pond::cluster {

/// Estimates a peer's clock minus the local clock, from the recent sample with the shortest round trip.
class ClockOffsetEstimator {
 public:
  /// `sent_time` and `received_time` are on the local clock.
  void add_sample(ServerTime sent_time, ServerTime peer_time, ServerTime received_time) {
    if (samples_.size() == max_sample_count) samples_.pop_front();
    samples_.emplace_back(received_time - sent_time, peer_time - (sent_time + received_time) / 2);
  }

  /// Requires at least one sample.
  ServerTime get_offset() const { return std::min_element(samples_.begin(), samples_.end())->second; }

 private:
  static constexpr std::size_t max_sample_count = 16;

  std::deque<std::pair<ServerTime, ServerTime>> samples_;  // round-trip time and offset
};

}  // namespace pond::cluster
