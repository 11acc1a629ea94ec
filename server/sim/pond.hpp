#pragma once

#include <span>

#include "sim/cell_changes.hpp"
#include "sim/command.hpp"
#include "sim/parallel.hpp"
#include "sim/state.hpp"

namespace pond {

/// A summary of one tick's changes, so that an encoder need not scan the pond.
struct TickResult {
  Tick tick = 0;
  bool heights_changed = false;  // a command or a drop may have changed heights
  bool heights_reset = false;    // both planes became 0 at some point
  bool stepped = false;
  Rect terrain_changed{};  // bounding box of the cells that changed between water and island

  bool has_changed_picture() const {
    return heights_changed || heights_reset || stepped || !terrain_changed.empty();
  }
};

/// The simulation. It has no clock, thread or I/O, so the same commands at the same ticks give bit-identical
/// state. Const methods may run concurrently.
class Pond {
 public:
  explicit Pond(const PondConfig& config) : state_(config) {}
  explicit Pond(PondState state);

  /// Runs tick `get_next_tick()`: `commands` in order, then rain, then one step. A large pond splits the step
  /// across `parallel`, if given, with bit-identical results.
  TickResult run_tick(std::span<const Command> commands = {}, const ParallelFor& parallel = {});

  /// Skips the ticks before `tick` in constant time. Requires `is_at_rest()`.
  void skip_to(Tick tick);

  /// Whether every height is 0.
  bool is_still() const { return still_; }

  /// Whether ticks without commands change nothing.
  bool is_at_rest() const { return get_settings().paused || (still_ && !get_settings().raining); }

  Size get_size() const { return state_.terrain.get_size(); }
  Tick get_next_tick() const { return state_.next_tick; }
  /// The last tick that ran, or 0 before any has.
  Tick get_last_tick() const { return std::max<Tick>(0, state_.next_tick - 1); }
  const PondSettings& get_settings() const { return state_.settings; }
  const PondState& get_state() const { return state_; }
  /// Returns the last tick's changes, except those made before the heights were reset.
  const CellChanges& get_cell_changes() const { return cell_changes_; }

 private:
  void apply(const command::Splash& splash);
  void apply(const command::Island& island);
  void apply(const command::Reset& reset);
  void apply(const command::Clear& clear);
  void apply(const command::Mask& mask);
  void apply(const auto& /*setting*/) {}

  void set_island(Point cell, bool island);
  void apply_rain();
  void step(const ParallelFor& parallel);
  void reset_heights();
  bool are_heights_below(float limit) const;

  PondState state_;
  CellChanges cell_changes_{get_size()};
  bool still_ = true;
  TickResult result_;  // of the tick in progress
};

}  // namespace pond
