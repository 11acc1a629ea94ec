#pragma once

#include <string>

#include "scenes/scene.hpp"
#include "storage/log_player.hpp"

namespace pond::testing {

inline const std::string small_header = format_log_header({{32, 24}, Look::paper, 5});

inline LogReader make_log_reader(std::string text) {
  return {make_text_source(std::move(text)), "test.jsonl"};
}

inline LogPlayer play_to_end(std::string text, LogPlayerOptions options = {}) {
  LogPlayer player(make_log_reader(std::move(text)), options);
  while (!player.is_finished()) {
    player.skip_idle_ticks();
    player.run_tick();
  }
  return player;
}

/// A scene as a server would record it, with the true state at each of its hash lines.
struct RecordedScene {
  RecordedScene(const Scene& scene, Tick hash_interval_ticks) : text(format_log_header(scene.config)) {
    Pond pond(scene.config);
    for (const auto& commands : scene.ticks) {
      const Tick tick = pond.run_tick(commands).tick;
      for (const Command& command : commands) text += format_log_line({tick, command});
      hashes.push_back(compute_hash(pond.get_state()));
      if (pond.get_next_tick() % hash_interval_ticks != 0) continue;
      text += format_log_line({tick, HashEntry{hashes.back()}});
      const auto lines = static_cast<std::uint64_t>(std::count(text.begin(), text.end(), '\n'));
      checkpoints.push_back({pond.get_state(), {text.size(), lines + 1}, tick});
    }
  }

  std::string text;                   // without an end line
  std::vector<std::uint64_t> hashes;  // after each tick
  std::vector<Checkpoint> checkpoints;
};

}  // namespace pond::testing
