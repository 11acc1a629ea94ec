#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>

namespace pond {

/// Room time in units of 1/60 s, from 0.
using Tick = std::int64_t;
inline constexpr Tick ticks_per_second = 60;

/// A cell's column and row.
struct Point {
  int x = 0;
  int y = 0;

  bool operator==(const Point&) const = default;
};

/// In cells.
struct Size {
  int width = 0;
  int height = 0;

  std::size_t get_area() const { return static_cast<std::size_t>(width) * static_cast<std::size_t>(height); }
  bool operator==(const Size&) const = default;
};

inline constexpr int min_side = 16;
inline constexpr int max_side = 4096;

/// In cells. The right and bottom bounds are exclusive.
struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  static Rect from_size(Size size) { return {0, 0, size.width, size.height}; }
  static Rect from_corners(int left, int top, int right, int bottom) {
    return {left, top, std::max(0, right - left), std::max(0, bottom - top)};
  }

  int get_right() const { return x + width; }
  int get_bottom() const { return y + height; }
  Size get_size() const { return {width, height}; }
  bool empty() const { return width <= 0 || height <= 0; }
  auto operator<=>(const Rect&) const = default;  // NOLINT(modernize-use-nullptr): misreads its 0
};

inline Rect intersect(Rect a, Rect b) {
  return Rect::from_corners(std::max(a.x, b.x), std::max(a.y, b.y), std::min(a.get_right(), b.get_right()),
                            std::min(a.get_bottom(), b.get_bottom()));
}

/// Returns the smallest rectangle that contains `a` and `b`.
inline Rect get_bounding_box(Rect a, Rect b) {
  if (a.empty()) return b;
  if (b.empty()) return a;
  return Rect::from_corners(std::min(a.x, b.x), std::min(a.y, b.y), std::max(a.get_right(), b.get_right()),
                            std::max(a.get_bottom(), b.get_bottom()));
}

/// Returns every cell except the one-cell border.
inline Rect get_interior(Size size) {
  return {1, 1, size.width - 2, size.height - 2};
}

}  // namespace pond
