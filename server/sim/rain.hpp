#pragma once

#include <cstdint>
#include <optional>

#include "sim/grid.hpp"

namespace pond {

/// Generates the times and positions of drops. Logs depend on the exact algorithm: see proto/water.md.
struct RainGenerator {
  std::uint64_t state = 0;      // SplitMix64; starts as the log's seed
  double drop_accumulator = 0;  // pending drops, in units of 1/60

  /// Advances by one tick at `rate` drops per second, and returns the number of drops in that tick.
  int take_drop_count(double rate);

  /// Returns a random water cell, or nothing if 64 attempts all hit islands.
  std::optional<Point> pick_drop_cell(const Terrain& terrain);
};

}  // namespace pond
