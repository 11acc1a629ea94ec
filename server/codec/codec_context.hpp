#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/kernels.hpp"
#include "sim/picture.hpp"

namespace pond::codec {

/// The state that encoder and decoder share, except the predictor. Cell coordinates are relative to the
/// viewport.
struct CodecContext {
  /// Starts with still water and no islands.
  CodecContext(const Viewport& viewport, float initial_gain);

  /// Changes `cell` between water and island. Returns false for a border cell.
  bool toggle_island(Point cell);

  /// Whether one of the four neighbours of `cell` is not water, or is outside the viewport.
  bool is_on_boundary(Point cell) const;

  /// Whether the wave equation mispredicts some cell. That happens where waves reflect in a directional look,
  /// and where they enter from outside the rectangle in any look.
  bool has_unpredictable_cells() const;

  /// Writes row `y` of the reference shade, as a predictor holds it. `heights` covers the whole pond.
  void shade_row(const Plane& heights, int y, float* shade) const;

  // The two stages of `shade_row`, for fused kernels.
  kernels::ShadeRowArgs get_shade_args(const Plane& heights, int y, float* shade) const;
  void mirror_at_borders(float* shade) const;

  Size get_size() const { return view.rect.get_size(); }
  int get_cell_count() const { return view.rect.width * view.rect.height; }
  Point get_cell(std::uint32_t index) const;
  std::uint32_t get_index(Point cell) const {
    return static_cast<std::uint32_t>(cell.y * get_size().width + cell.x);
  }

  // A slope in x reflects from a side border without changing sign. The paper look therefore predicts the
  // border columns like water, with a mirrored neighbour, and they need no corrections.
  bool is_left_mirrored() const { return view.look == Look::paper && view.rect.x == 0; }
  bool is_right_mirrored() const {
    return view.look == Look::paper && view.rect.get_right() == view.pond.width;
  }

  Viewport view;
  float gain;         // the damping factor that the predictor applies in each step
  Tick tick = 0;      // of the last frame
  bool still = true;  // the water is flat
  Terrain terrain;
  std::size_t island_cell_count = 0;
};

}  // namespace pond::codec
