#pragma once

#include <deque>

#include "load/bot.hpp"
#include "load/load_config.hpp"

namespace pond::load {

/// The configuration and thread of every bot in a run. Deterministic for a given `LoadConfig`.
struct BotAssignment {
  /// `socket_urls` has one URL per room of `config`.
  BotAssignment(const LoadConfig& config, const std::vector<client::ServerUrl>& socket_urls,
                std::size_t thread_count);

  std::deque<SharedRoomState> room_states;
  std::vector<std::vector<BotConfig>> bot_configs;                          // by thread index
  std::map<std::size_t, std::shared_ptr<FrameVerifier>> verifiers_by_room;  // by room index
  std::size_t healthy_bot_count = 0;
  std::size_t latency_observer_count = 0;
};

}  // namespace pond::load
