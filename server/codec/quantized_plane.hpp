#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "codec/frame.hpp"
#include "sim/grid.hpp"

namespace pond::codec {

/// The maximum number of low bits dropped from a key frame's samples. The quantization error propagates as a
/// wave and decays. Until then, seven standard deviations of it are under 1 level if fine, and 2 if coarse.
enum class Quantization : std::uint8_t { fine = 4, coarse = 5 };

/// The plane of a key frame or a motion frame, in units of 1/32 level.
///
/// A sample's low bits are not sent: both sides take them from a fixed dither, and the encoder rounds to the
/// nearest value with those bits. Without dither, the error would share the water's symmetries and could
/// focus. The high bits are sent as the residual of a linear prediction from preceding samples.
class QuantizedPlane {
 public:
  /// Quantizes `plane`, which is in levels.
  QuantizedPlane(const Plane& plane, FrameKind kind, Quantization quantization);

  /// Reads what `write` wrote.
  QuantizedPlane(Size size, FrameKind kind, BitReader& in);

  void write(BitWriter& out) const;
  void copy_to(Plane& plane) const;

 private:
  static constexpr int radius = 3;  // of the prediction window: left, right and up
  static constexpr int tap_count = radius * (2 * radius + 1) + radius;
  using Weights = std::array<std::int32_t, tap_count>;  // row-major

  QuantizedPlane(Size size, FrameKind kind, unsigned dropped_bit_count);

  std::int32_t* get_row(int y) { return grid_.get_row(y + radius) + radius; }
  const std::int32_t* get_row(int y) const { return grid_.get_row(y + radius) + radius; }
  const std::int32_t* get_tap_row(int y, int tap) const;
  std::int32_t compute_dither(int x, int y) const;
  std::int32_t predict_high_bits(std::uint32_t sum, std::int32_t dither) const;
  Weights fit_weights() const;
  void compute_weighted_sums(int y, std::span<const std::int32_t> weights, Grid<std::int32_t>& sums) const;

  Size size_;
  FrameKind kind_;
  unsigned dropped_bit_count_;
  Grid<std::int32_t> grid_;  // with a border of zeros
};

}  // namespace pond::codec
