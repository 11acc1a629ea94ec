#pragma once

#include <optional>

#include "sim/geometry.hpp"

namespace pond::codec {

/// Minimum time in closed-loop mode after the water was unstable, in ticks. Each mode switch can send every
/// decoder a key frame, so this hysteresis limits the switch rate.
inline constexpr Tick closed_loop_hold_ticks = 30 * ticks_per_second;

/// The state of the pond after a tick, and of the encoder before it encodes that tick.
struct ModeInputs {
  Tick next_tick = 0;
  bool look_changed = false;
  bool pond_is_still = false;
  bool is_unstable = false;         // an error that the encoder does not track could exceed the error bound
  bool decoders_are_still = false;  // every decoder holds zeros, so either mode can start without a key frame
  bool has_diverged_decoders = false;  // the encoder lacks an exact copy of some decoder's state
  bool has_unpredictable_cells = false;
  std::optional<Tick> closed_loop_until_tick{};
};

struct ModeSelection {
  bool restart = false;  // every decoder needs a key frame instead of a delta
  /// While set, closed-loop mode is required even if every cell is predictable.
  std::optional<Tick> closed_loop_until_tick{};
};

/// Starts, extends or ends the closed-loop hold, and decides whether the change needs a key frame.
constexpr ModeSelection select_mode(const ModeInputs& inputs) {
  const std::optional<Tick> hold = inputs.closed_loop_until_tick;
  if (inputs.look_changed) return {true, hold};
  if (inputs.pond_is_still) return {false, hold};
  if (inputs.is_unstable) {
    return {inputs.has_diverged_decoders && !inputs.decoders_are_still,
            inputs.next_tick + closed_loop_hold_ticks};
  }
  if (!hold || inputs.next_tick < *hold) return {false, hold};
  // The hold has expired. Open-loop mode needs much less CPU time, which justifies a key frame.
  return {!inputs.has_unpredictable_cells && !inputs.decoders_are_still, std::nullopt};
}

}  // namespace pond::codec
