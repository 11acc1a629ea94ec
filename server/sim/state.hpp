#pragma once

#include <cstdint>

#include "sim/command.hpp"
#include "sim/grid.hpp"
#include "sim/look.hpp"
#include "sim/rain.hpp"

namespace pond {

/// The parameters that are fixed at creation, and stored in a log's header.
struct PondConfig {
  Size size{480, 270};
  Look look = Look::lagoon;
  std::uint64_t seed = 1;

  bool operator==(const PondConfig&) const = default;
};

/// The parameters that commands can change.
struct PondSettings {
  Look look = Look::lagoon;
  double damping = 0.982;
  bool paused = false;
  bool raining = false;
  double rain_rate = 15;  // drops per second
  double rain_power = 0.3;

  /// Applies `command` if it changes a setting, and otherwise ignores it.
  void apply_command(const Command& command);

  bool operator==(const PondSettings&) const = default;
};

/// The complete state of the simulation.
struct PondState {
  explicit PondState(const PondConfig& config);

  Tick next_tick = 0;
  PondSettings settings;
  RainGenerator rain;
  Terrain terrain;
  Plane current;
  Plane previous;
};

/// Returns the state hash that logs are verified against: see proto/water.md.
std::uint64_t compute_hash(const PondState& state);

}  // namespace pond
