#pragma once

#include <cstdint>

#include "sim/command.hpp"

namespace pond {

/// A machine-independent estimate of CPU time, used by rate limits, checkpoints and replay limits. One unit
/// steps one cell; a current core does about 10^10 per second.
using WorkUnits = std::uint64_t;

/// The fixed cost of a command, mostly parsing.
inline constexpr WorkUnits work_per_command = 20'000;
inline constexpr WorkUnits work_per_drop = 1000;

/// Returns the cost of stepping a pond of size `pond` once.
WorkUnits estimate_step_work(Size pond);

/// Returns the cost of parsing and applying `command`.
WorkUnits estimate_work(const Command& command, Size pond);

/// Returns the maximum burst of one sender's commands: a third of a tick, so that a flood delays no frame. A
/// large pond gets more, because one undo or look change may touch every cell.
WorkUnits get_command_burst(Size pond);

}  // namespace pond
