#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <boost/align/aligned_allocator.hpp>

#include "sim/geometry.hpp"

namespace pond {

/// The widest vector that a kernel uses, in cells.
inline constexpr int max_lanes = 16;

/// A 2D array laid out for the kernels. Rows are aligned and padded, with padding rows above and below, so a
/// vector and its neighbours can be loaded at any cell without a bounds check.
template <class T>
class Grid {
 public:
  Grid() = default;

  /// Initializes the cells and the padding to `fill`.
  explicit Grid(Size size, T fill = {})
      : size_(size),
        stride_((size.width + 2 + max_lanes - 1) / max_lanes * std::ptrdiff_t{max_lanes}),
        storage_(static_cast<std::size_t>(stride_ * (size.height + 3)), fill) {}

  Size get_size() const { return size_; }
  std::ptrdiff_t get_stride() const { return stride_; }

  /// Columns -1 and `width` are padding that belongs to this row alone.
  T* get_row(int y) { return storage_.data() + stride_ * (y + 1); }
  const T* get_row(int y) const { return storage_.data() + stride_ * (y + 1); }

  T& at(int x, int y) { return get_row(y)[x]; }
  const T& at(int x, int y) const { return get_row(y)[x]; }

  /// Returns row `y` without its padding.
  std::span<T> get_row_span(int y) { return {get_row(y), static_cast<std::size_t>(size_.width)}; }
  std::span<const T> get_row_span(int y) const { return {get_row(y), static_cast<std::size_t>(size_.width)}; }

  /// Returns all elements, including padding.
  std::span<const T> get_storage() const { return storage_; }

  void fill(T value) { std::fill(storage_.begin(), storage_.end(), value); }
  void fill(Rect area, T value) {
    for (int y = area.y; y < area.get_bottom(); ++y) std::fill_n(get_row(y) + area.x, area.width, value);
  }

 private:
  Size size_;
  std::ptrdiff_t stride_ = 0;
  std::vector<T, boost::alignment::aligned_allocator<T, 64>> storage_;
};

using Plane = Grid<float>;

/// Only water cells are stepped. The outermost cells and all padding are `border`.
enum class CellType : std::uint8_t { water = 0, island = 1, border = 2 };
using Terrain = Grid<CellType>;

}  // namespace pond
