#pragma once

#include <cstdint>
#include <vector>

#include "sim/pond.hpp"

namespace pond {

/// A rectangle of a pond, in cells, and the look that shades it.
struct Viewport {
  Size pond;
  Rect rect;
  Look look = Look::lagoon;

  bool operator==(const Viewport&) const = default;
};

/// A shaded viewport. Both arrays are row-major, with one byte per cell.
struct Picture {
  Tick tick = 0;
  Viewport view;
  bool still = false;  // the water is flat
  std::vector<std::uint8_t> shade;
  std::vector<std::uint8_t> islands;  // 1 on an island, otherwise 0

  /// Sets the header fields and resizes the arrays, reusing their capacity.
  void prepare_buffers(Tick new_tick, const Viewport& viewport, bool is_still);

  /// Sets row `y` from unclamped shade and the corresponding cell types.
  void set_row(int y, const float* levels_from_rest, const CellType* cells);
};

/// Writes the exact picture of `rect` in the current state of `pond` to `picture`.
void shade_picture(const Pond& pond, Rect rect, Picture& picture);

}  // namespace pond
