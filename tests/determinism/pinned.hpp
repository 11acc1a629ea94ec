#pragma once

#include <cstdint>
#include <vector>

#include "sim/pond.hpp"

namespace pond::testing {

/// Logs depend on this value. If the simulation changes it, the log format's version must change too.
inline constexpr std::uint64_t pinned_hash = 0x78E61CB72095AFA3;

/// Runs rain and every command on a pond whose width is no multiple of a vector size. Heights are not reset
/// after tick 20, so any wrong bit after that affects the hash.
inline std::uint64_t compute_pinned_scene_hash() {
  using namespace command;
  std::vector<std::vector<Command>> ticks(600);
  ticks[0] = {Island{{{40, 40}, {90, 20}}, 9}, Splash{{{5, 5}, {5, 5}}}};
  ticks[10] = {Clear{}, Splash{{{100, 60}, {100, 60}}}};
  ticks[20] = {Reset{}, Damping{0.9}, Splash{{{2, 3}, {2, 3}}, 0.005, 2}};  // decays to the flush threshold
  ticks[90] = {Damping{0.999}, Rain{true, 37.3, 0.7}, Island{{{60, 0}, {131, 97}}, 3}};
  ticks[150] = {Splash{{{202, 116}, {17, 31}}, 0.77, 7}, Mask{{150, 20, 7, 5}, {3, 9, 2, 14, 7}}};
  ticks[200] = {Pause{true}, Island{{{90, 45}, {99, 50}}, 6, true}};
  ticks[210] = {Pause{false}, SetLook{Look::retro}};
  ticks[300] = std::vector<Command>(14, Splash{{{30, 90}, {36, 88}}, 1, 32});  // reaches the height limit
  ticks[400] = {Damping{0.982}, Rain{.rate = 600}};

  Pond pond(PondConfig{{203, 117}, Look::paper, 0xFEDCBA9876543210});
  for (const std::vector<Command>& commands : ticks) pond.run_tick(commands);
  return compute_hash(pond.get_state());
}

}  // namespace pond::testing
