#include "sim/kernels.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <type_traits>

// Highway compiles this file once for each SIMD target by including it again.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/cache_control.h>
#include <hwy/highway.h>
// clang-format on

// Results are bit-identical on all targets: no operation crosses lanes, and MulAdd, which only some targets
// fuse, is not used.
HWY_BEFORE_NAMESPACE();
namespace pond::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, max_lanes>;
using Ints = hn::RebindToSigned<Floats>;
using Bytes = hn::Rebind<std::uint8_t, Floats>;
constexpr Floats floats;

// Smaller magnitudes are flushed to 0, because denormals are slow and not portable.
constexpr float min_magnitude = 0x1p-40F;

// The planes of many rooms exceed the caches, and hardware prefetching stops at page boundaries.
constexpr std::ptrdiff_t prefetch_cells = 1024;

/// Calls `visit(x)` for each vector of a row, a cache line at a time.
template <class Visit>
HWY_INLINE void for_each_vector(const StepRowArgs& row, Visit visit) {
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(floats));
  for (std::ptrdiff_t line = 0; line < row.width; line += max_lanes) {
    hwy::Prefetch(row.current + row.stride + line + prefetch_cells);
    hwy::Prefetch(row.previous + line + prefetch_cells);
    hwy::Prefetch(row.cells + line + 4 * prefetch_cells);
    for (std::ptrdiff_t lane = 0; lane < max_lanes; lane += lanes) visit(line + lane);
  }
}

HWY_INLINE auto is_water(const CellType* cells) {
  const auto types = hn::PromoteTo(Ints{}, hn::LoadU(Bytes{}, reinterpret_cast<const std::uint8_t*>(cells)));
  return hn::RebindMask(floats, hn::Eq(types, hn::Zero(Ints{})));
}

/// Returns (left + right) + (up + down). Logs depend on this order of additions.
HWY_INLINE auto sum_neighbors(const float* centre, std::ptrdiff_t stride) {
  return hn::Add(hn::Add(hn::LoadU(floats, centre - 1), hn::LoadU(floats, centre + 1)),
                 hn::Add(hn::LoadU(floats, centre - stride), hn::LoadU(floats, centre + stride)));
}

HWY_INLINE void step_vector(const StepRowArgs& row, std::ptrdiff_t x, hn::Mask<Floats> water) {
  const auto half_sum = hn::Mul(sum_neighbors(row.current + x, row.stride), hn::Set(floats, 0.5F));
  const auto next = hn::Mul(hn::Sub(half_sum, hn::Load(floats, row.previous + x)), hn::Set(floats, row.gain));
  const auto is_nonzero = hn::And(water, hn::Ge(hn::Abs(next), hn::Set(floats, min_magnitude)));
  hn::Store(hn::IfThenElseZero(is_nonzero, next), floats, row.previous + x);
}

/// `look` is a template parameter, so that terms with zero weight are compiled out.
template <Look look>
HWY_INLINE void shade_vector(const ShadeRowArgs& row, std::ptrdiff_t x, hn::Mask<Floats> water) {
  constexpr ShadeWeights weights = get_style(look).weights;
  const float* centre = row.heights + x;
  auto sum = hn::Set(floats, -0.0F);  // unlike +0, adding this is optimised away
  const auto add = [&](float weight, auto term) HWY_ATTR {
    if (weight != 0) sum = hn::Add(sum, hn::Mul(term, hn::Set(floats, weight)));
  };
  add(weights.slope_x, hn::Sub(hn::LoadU(floats, centre - 1), hn::LoadU(floats, centre + 1)));
  add(weights.slope_y,
      hn::Sub(hn::LoadU(floats, centre - row.stride), hn::LoadU(floats, centre + row.stride)));
  add(weights.centre, hn::LoadU(floats, centre));
  add(weights.neighbour_sum, sum_neighbors(centre, row.stride));
  hn::Store(hn::IfThenElseZero(water, sum), floats, row.shade + x);
}

/// Calls `action` with the look as a compile-time constant.
template <class Action>
HWY_INLINE void dispatch_look(Look look, Action action) {
  switch (look) {
    case Look::lagoon: return action(std::integral_constant<Look, Look::lagoon>{});
    case Look::paper: return action(std::integral_constant<Look, Look::paper>{});
    case Look::retro: return action(std::integral_constant<Look, Look::retro>{});
  }
}

// The kernels copy their arguments, because the compiler must assume that a vector store aliases the
// originals.

void step_rows(const StepRowArgs& first, int count) {
  for (StepRowArgs row = first; count > 0; --count) {
    for_each_vector(row, [&](std::ptrdiff_t x) HWY_ATTR { step_vector(row, x, is_water(row.cells + x)); });
    row.current += row.stride;
    row.previous += row.stride;
    row.cells += row.stride;
  }
}

void shade_row(const ShadeRowArgs& row, const CellType* cells, int width) {
  dispatch_look(row.look, [&](auto look) HWY_ATTR {
    const ShadeRowArgs shade_args = row;
    for (int x = 0; x < width; x += static_cast<int>(hn::Lanes(floats))) {
      shade_vector<look()>(shade_args, x, is_water(cells + x));
    }
  });
}

void step_and_shade_row(const StepRowArgs& step_args, const ShadeRowArgs& shade_args) {
  dispatch_look(shade_args.look, [&](auto look) HWY_ATTR {
    const StepRowArgs step_copy = step_args;
    const ShadeRowArgs shade_copy = shade_args;
    for_each_vector(step_copy, [&](std::ptrdiff_t x) HWY_ATTR {
      // Prefetch downward, because the cells to the right may belong to another tile.
      hwy::Prefetch(shade_copy.heights + 3 * shade_copy.stride + x);
      const auto water = is_water(step_copy.cells + x);
      step_vector(step_copy, x, water);
      shade_vector<look()>(shade_copy, x, water);
    });
  });
}

void shade_to_bytes(const float* shade, std::uint8_t rest, std::span<std::uint8_t> bytes) {
  const auto offset = hn::Set(Ints{}, rest);
  const auto convert = [&](std::size_t x, std::uint8_t* out) HWY_ATTR {
    // Highway 1.0's DemoteTo saturates, but wrongly from 2^15 up.
    const auto clamped = hn::Min(hn::Load(floats, shade + x), hn::Set(floats, 255));
    const auto levels = hn::Add(hn::NearestInt(clamped), offset);
    hn::StoreU(hn::DemoteTo(Bytes{}, levels), Bytes{}, out);
  };
  std::size_t x = 0;
  for (; x + hn::Lanes(floats) <= bytes.size(); x += hn::Lanes(floats)) convert(x, &bytes[x]);
  if (x == bytes.size()) return;
  std::array<std::uint8_t, max_lanes> tail{};
  convert(x, tail.data());
  std::memcpy(&bytes[x], tail.data(), bytes.size() - x);
}

/// Lists the columns from `start` to `end` whose lane `test(x)` sets, and returns the end of the list.
template <class Test>
HWY_INLINE int* find_columns(int start, int end, int* columns, Test test) {
  for (int x = start; x < end; x += static_cast<int>(hn::Lanes(floats))) {
    const auto found = test(x);
    if (HWY_LIKELY(hn::AllFalse(floats, found))) continue;
    std::array<std::uint8_t, 8> packed{};
    hn::StoreMaskBits(floats, found, packed.data());
    for (unsigned bits = packed[0] | (unsigned{packed[1]} << 8U); bits != 0; bits &= bits - 1) {
      *columns++ = x + std::countr_zero(bits);
    }
  }
  return columns;
}

std::size_t find_out_of_tolerance(const float* reference, const float* reconstructed, int width,
                                  Tolerance tolerance, int* columns) {
  const auto get_error = [&](int x) HWY_ATTR {
    return hn::Sub(hn::Load(floats, reconstructed + x), hn::Load(floats, reference + x));
  };
  const auto is_out_of_tolerance = [&](int x) HWY_ATTR {
    const auto error_bound = hn::CopySign(hn::Set(floats, tolerance.error_bound), get_error(x));
    const auto worst_case = hn::Round(hn::Add(hn::Load(floats, reconstructed + x), error_bound));
    return hn::Gt(hn::AbsDiff(worst_case, hn::Load(floats, reference + x)),
                  hn::Set(floats, tolerance.levels));
  };

  // Fast path: in almost every block, the error is too small for rounding to matter.
  constexpr int block_size = 8 * max_lanes;
  const auto safe_error = hn::Set(floats, tolerance.levels - tolerance.error_bound - 0.5F);
  int* found = columns;
  for (int start = 0; start < width; start += block_size) {
    const int end = std::min(start + block_size, width);
    auto max_error = hn::Zero(floats);
    for (int x = start; x < end; x += static_cast<int>(hn::Lanes(floats))) {
      max_error = hn::Max(max_error, hn::Abs(get_error(x)));
    }
    if (!hn::AllFalse(floats, hn::Gt(max_error, safe_error))) {
      found = find_columns(start, end, found, is_out_of_tolerance);
    }
  }
  return static_cast<std::size_t>(found - columns);
}

std::size_t find_nonzero(const float* values, int width, int* columns) {
  const auto is_nonzero = [&](int x)
                              HWY_ATTR { return hn::Ne(hn::Load(floats, values + x), hn::Zero(floats)); };
  return static_cast<std::size_t>(find_columns(0, width, columns, is_nonzero) - columns);
}

void add_weighted(const std::int32_t* values, std::int32_t weight, int width, std::int32_t* sums) {
  constexpr Ints ints;
  for (int x = 0; x < width; x += static_cast<int>(hn::Lanes(ints))) {
    const auto term = hn::Mul(hn::LoadU(ints, values + x), hn::Set(ints, weight));
    hn::Store(hn::Add(hn::Load(ints, sums + x), term), ints, sums + x);
  }
}

bool are_all_below(const Plane& plane, Rect area, float limit) {
  const auto bound = hn::Set(floats, limit);
  const int width = (area.width + max_lanes - 1) / max_lanes * max_lanes;
  for (int y = area.y; y < area.get_bottom(); ++y) {
    const float* values = plane.get_row(y) + area.x;
    for (int x = 0; x < width; x += static_cast<int>(hn::Lanes(floats))) {
      if (!hn::AllTrue(floats, hn::Lt(hn::Abs(hn::LoadU(floats, values + x)), bound))) return false;
    }
  }
  return true;
}

}  // namespace pond::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pond::kernels {

HWY_EXPORT(step_rows);
HWY_EXPORT(shade_row);
HWY_EXPORT(step_and_shade_row);
HWY_EXPORT(shade_to_bytes);
HWY_EXPORT(find_out_of_tolerance);
HWY_EXPORT(find_nonzero);
HWY_EXPORT(add_weighted);
HWY_EXPORT(are_all_below);

void step_rows(const StepRowArgs& first, int count) {
  HWY_DYNAMIC_DISPATCH(step_rows)(first, count);
}

void shade_row(const ShadeRowArgs& row, const CellType* cells, int width) {
  HWY_DYNAMIC_DISPATCH(shade_row)(row, cells, width);
}

void step_and_shade_row(const StepRowArgs& step_args, const ShadeRowArgs& shade_args) {
  HWY_DYNAMIC_DISPATCH(step_and_shade_row)(step_args, shade_args);
}

void shade_to_bytes(const float* shade, std::uint8_t rest, std::span<std::uint8_t> bytes) {
  HWY_DYNAMIC_DISPATCH(shade_to_bytes)(shade, rest, bytes);
}

std::size_t find_out_of_tolerance(const float* reference, const float* reconstructed, int width,
                                  Tolerance tolerance, int* columns) {
  return HWY_DYNAMIC_DISPATCH(find_out_of_tolerance)(reference, reconstructed, width, tolerance, columns);
}

std::size_t find_nonzero(const float* values, int width, int* columns) {
  return HWY_DYNAMIC_DISPATCH(find_nonzero)(values, width, columns);
}

void add_weighted(const std::int32_t* values, std::int32_t weight, int width, std::int32_t* sums) {
  HWY_DYNAMIC_DISPATCH(add_weighted)(values, weight, width, sums);
}

bool are_all_below(const Plane& plane, Rect area, float limit) {
  return HWY_DYNAMIC_DISPATCH(are_all_below)(plane, area, limit);
}

}  // namespace pond::kernels
#endif
