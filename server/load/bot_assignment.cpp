#include "load/bot_assignment.hpp"

#include <cmath>

namespace pond::load {
namespace {

// Measuring every splash at every viewer would cost more CPU than the viewers themselves.
constexpr std::size_t max_observers_per_room = 8;

/// Returns one profile per viewer of all rooms, in exactly the percentages of `config`.
std::vector<ViewerProfile> create_shuffled_profiles(const LoadConfig& config) {
  const auto viewers = static_cast<std::size_t>(config.room_count) * config.viewer_count;
  std::vector<ViewerProfile> profiles;
  double cumulative_percent = 0;
  for (const auto& [profile, percent] :
       {std::pair(ViewerProfile::slow, config.slow_percent),
        std::pair(ViewerProfile::stalled, config.stalled_percent),
        std::pair(ViewerProfile::reconnecting, config.reconnecting_percent)}) {
    cumulative_percent += percent;
    profiles.resize(std::lround(cumulative_percent / 100 * static_cast<double>(viewers)), profile);
  }
  profiles.resize(viewers, ViewerProfile::steady);
  std::minstd_rand random = create_random_engine(config.seed);
  for (std::size_t i = viewers; i > 1; --i) std::swap(profiles[i - 1], profiles[random() % i]);
  return profiles;
}

/// Spreads the observers evenly over the join order, which is probably the server's write order.
void select_latency_observers(std::span<BotConfig> viewers) {
  std::vector<BotConfig*> steady;
  for (BotConfig& bot_config : viewers) {
    if (bot_config.profile == ViewerProfile::steady) steady.push_back(&bot_config);
  }
  const std::size_t count = std::min(steady.size(), max_observers_per_room);
  for (std::size_t i = 0; i < count; ++i) {
    steady[(2 * i + 1) * steady.size() / (2 * count)]->is_latency_observer = true;
  }
}

}  // namespace

BotAssignment::BotAssignment(const LoadConfig& config, const std::vector<client::ServerUrl>& socket_urls,
                             std::size_t thread_count)
    : bot_configs(thread_count) {
  const std::vector<ViewerProfile> profiles = create_shuffled_profiles(config);
  const auto players = static_cast<std::size_t>(config.player_count);
  auto profile = profiles.begin();
  std::uint64_t bot_index = 0;
  for (std::size_t room = 0; room < socket_urls.size(); ++room) {
    SharedRoomState& room_state = room_states.emplace_back();
    room_state.socket_url = socket_urls[room];
    room_state.is_raining = config.rain.has_value();

    std::vector<BotConfig> bots(players + config.viewer_count, {&room_state});
    for (std::size_t i = 0; i < bots.size(); ++i, ++bot_index) {
      BotConfig& bot_config = bots[i];
      bot_config.join_delay = to_duration(config.get_ramp_duration() * static_cast<double>(bot_index) /
                                          static_cast<double>(config.get_bot_count()));
      bot_config.seed = (config.seed << 32U) + bot_index;
      if (i >= players) {
        bot_config.profile = *profile++;
      } else if (config.recorded_commands) {
        bot_config.generator = create_recorded_generator(config.recorded_commands, i, players);
      } else {
        bot_config.generator = create_random_generator(config.player_profile, config.commands_per_second,
                                                       config.pond.size, bot_config.seed);
      }
    }
    select_latency_observers(std::span(bots).subspan(players));

    const auto verifying_bot = std::find_if(bots.rbegin(), bots.rend(), [](const BotConfig& bot_config) {
      return bot_config.is_latency_observer || bot_config.generator;
    });
    const bool is_checked = room * config.checked_room_count % socket_urls.size() <
                            static_cast<std::size_t>(config.checked_room_count);
    if (is_checked && verifying_bot != bots.rend()) {
      verifying_bot->verifier = verifiers_by_room[room] = std::make_shared<FrameVerifier>();
    }

    for (std::size_t i = 0; i < bots.size(); ++i) {
      healthy_bot_count += bots[i].is_healthy_profile() ? 1 : 0;
      latency_observer_count += bots[i].is_latency_observer ? 1 : 0;
      const bool needs_room_thread = bots[i].is_latency_observer || bots[i].generator;
      bot_configs[(room + (needs_room_thread ? 0 : i)) % thread_count].push_back(std::move(bots[i]));
    }
  }
}

}  // namespace pond::load
