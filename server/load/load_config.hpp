#pragma once

#include <optional>

#include "client/server_url.hpp"
#include "load/command_generator.hpp"

namespace pond::load {

/// The parameters of one load test. docs/load-testing.md describes each field.
struct LoadConfig {
  client::ServerUrl server;
  std::string token;  // the operator token, for /metrics

  int room_count = 1;
  int viewer_count = 10;  // per room
  int player_count = 2;   // per room
  double seconds = 10;
  std::optional<double> ramp_seconds;

  PondConfig pond;
  std::optional<double> damping;
  std::optional<double> rain;  // drops per second

  PlayerProfile player_profile = PlayerProfile::mixed;
  double commands_per_second = 10;                            // per player
  std::shared_ptr<const RecordedCommands> recorded_commands;  // overrides the two fields above

  // Percentages of all viewers.
  double slow_percent = 0;
  double stalled_percent = 0;
  double reconnecting_percent = 0;

  int checked_room_count = 4;
  std::uint64_t seed = 1;
  std::optional<int> thread_count;

  std::int64_t get_bot_count() const { return std::int64_t{room_count} * (viewer_count + player_count); }

  /// Returns the ramp duration in seconds. The default is 1 s per 1000 bots.
  double get_ramp_duration() const {
    return ramp_seconds.value_or(static_cast<double>(get_bot_count()) / 1000);
  }
};

}  // namespace pond::load
