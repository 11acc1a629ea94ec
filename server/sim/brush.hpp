#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/command.hpp"
#include "sim/geometry.hpp"

namespace pond {

/// Returns the bounding box of a brush in cells, clipped to the pond's interior.
inline Rect get_brush_bounds(const Stroke& stroke, int radius, Size pond) {
  const auto [left, right] = std::minmax(stroke.from.x, stroke.to.x);
  const auto [top, bottom] = std::minmax(stroke.from.y, stroke.to.y);
  return intersect(Rect::from_corners(left - radius, top - radius, right + radius + 1, bottom + radius + 1),
                   get_interior(pond));
}

/// Returns the squared distance from `cell` to the nearest point of `stroke`. Only the final division rounds.
inline double compute_squared_distance(const Stroke& stroke, Point cell) {
  const std::int64_t dx = stroke.to.x - stroke.from.x;
  const std::int64_t dy = stroke.to.y - stroke.from.y;
  const std::int64_t px = cell.x - stroke.from.x;
  const std::int64_t py = cell.y - stroke.from.y;
  const std::int64_t dot_product = px * dx + py * dy;
  const std::int64_t squared_length = dx * dx + dy * dy;
  if (dot_product <= 0) return static_cast<double>(px * px + py * py);
  if (dot_product >= squared_length) {
    return static_cast<double>((px - dx) * (px - dx) + (py - dy) * (py - dy));
  }
  const std::int64_t cross = px * dy - py * dx;
  return static_cast<double>(cross * cross) / static_cast<double>(squared_length);
}

/// Calls `visit(cell, squared_distance)` for each interior cell within `radius` of `stroke`.
template <class Visit>
void for_each_brush_cell(const Stroke& stroke, int radius, Size pond, Visit visit) {
  const Rect bounds = get_brush_bounds(stroke, radius, pond);
  const int dx = stroke.to.x - stroke.from.x;
  const int dy = stroke.to.y - stroke.from.y;
  const auto get_column = [&](int y) { return stroke.from.x + (y - stroke.from.y) * dx / dy; };
  for (int y = bounds.y; y < bounds.get_bottom(); ++y) {
    int left = bounds.x;
    int right = bounds.get_right() - 1;
    if (dy != 0) {  // Most of a long diagonal's bounding box is outside the radius.
      const int above = get_column(y - radius);
      const int below = get_column(y + radius);
      left = std::max(left, std::min(above, below) - radius - 1);
      right = std::min(right, std::max(above, below) + radius + 1);
    }
    for (int x = left; x <= right; ++x) {
      const double squared_distance = compute_squared_distance(stroke, {x, y});
      if (squared_distance <= radius * radius) visit(Point{x, y}, squared_distance);
    }
  }
}

}  // namespace pond
