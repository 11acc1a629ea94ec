#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/pond.hpp"

namespace pond::testing {

/// A log, held in memory.
struct Scene {
  std::string name;
  PondConfig config;
  std::vector<std::vector<Command>> ticks;  // each tick's commands

  Scene copy_with_look(Look look) const;
};

/// The logs in this directory that the documented measurements use. They are 480x270 and last 780 ticks.
inline constexpr std::array measured_scenes = {"tap", "rain", "islands", "party", "maze"};

/// Measurements exclude earlier ticks, which are the warm-up.
inline constexpr Tick first_measured_tick = 180;

Scene load_scene(const std::string& name);

/// Returns a scene of `length` ticks with rain and no other commands.
Scene make_rain_scene(Size size, double drops_per_second, double damping, Tick length);

/// Rain among 150 round islands, at 480x270 and damping 0.994.
Scene make_archipelago_scene();

/// Returns a scene of random commands of every type, with any valid values.
Scene make_random_scene(Size size, std::uint64_t seed, Tick length);

/// Runs every tick of `scene`, and returns the resulting pond.
Pond run_scene(const Scene& scene);

}  // namespace pond::testing
