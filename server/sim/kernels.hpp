#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "sim/grid.hpp"
#include "sim/look.hpp"

/// The per-cell loops, compiled for every SIMD target and dispatched at run time, with bit-identical results.
/// Rows are processed in whole vectors, so each pointer must be into a `Grid`.
namespace pond::kernels {

/// The inputs and output of the wave equation for one row.
struct StepRowArgs {
  static StepRowArgs from_planes(const Plane& current, Plane& previous, const Terrain& terrain, int y,
                                 float gain) {
    return {current.get_row(y),   previous.get_row(y),      terrain.get_row(y),
            current.get_stride(), current.get_size().width, gain};
  }

  const float* current;
  float* previous;  // overwritten with the next values
  const CellType* cells;
  std::ptrdiff_t stride;
  int width;
  float gain;
};

/// The input and output of shading for one row.
struct ShadeRowArgs {
  static ShadeRowArgs from_planes(const Plane& heights, Point start, Look look, float* shade) {
    return {heights.get_row(start.y) + start.x, heights.get_stride(), look, shade};
  }

  const float* heights;
  std::ptrdiff_t stride;
  Look look;
  float* shade;  // output: unclamped levels from rest; 0 for cells that are not water
};

/// Applies the wave equation to `count` rows, starting at `first`.
void step_rows(const StepRowArgs& first, int count);

/// Shades `width` cells, whose types are `cells`.
void shade_row(const ShadeRowArgs& row, const CellType* cells, int width);

/// Steps one row and shades another, of the same width and cells, in one pass.
void step_and_shade_row(const StepRowArgs& step_args, const ShadeRowArgs& shade_args);

/// Rounds `rest + shade` to bytes, clamping. Writes exactly `bytes.size()` of them.
void shade_to_bytes(const float* shade, std::uint8_t rest, std::span<std::uint8_t> bytes);

/// A rounded value must be within `levels` of the reference, even if it was off by `error_bound` before
/// rounding.
struct Tolerance {
  float levels;
  float error_bound;
};

/// Writes to `columns` each column where `reconstructed`, rounded to an integer, is out of `tolerance`, and
/// returns their count. Both rows must have equal padding.
std::size_t find_out_of_tolerance(const float* reference, const float* reconstructed, int width,
                                  Tolerance tolerance, int* columns);

/// Writes each nonzero column to `columns`, and returns their count. The row's padding must be 0.
std::size_t find_nonzero(const float* values, int width, int* columns);

/// `sums[x] += weight * values[x]`, modulo 2^32. Only `sums` must be aligned.
void add_weighted(const std::int32_t* values, std::int32_t weight, int width, std::int32_t* sums);

/// Whether every magnitude in `area` is below `limit`. Its width is rounded up to a multiple of `max_lanes`.
bool are_all_below(const Plane& plane, Rect area, float limit);

}  // namespace pond::kernels
