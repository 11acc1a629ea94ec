#pragma once

#include <algorithm>
#include <cstdint>

#include "codec/bit_stream.hpp"

namespace pond::codec {

/// Tracked corrections are counted in quarter levels.
inline constexpr std::int32_t quarters_per_level = 4;

constexpr float to_levels(std::int32_t quarters) {
  return static_cast<float>(quarters) / quarters_per_level;
}

/// A correction that is sent with its cell index.
struct Correction {
  std::uint32_t index = 0;
  std::int32_t amount = 0;  // never 0; in levels, except in `FixedPointCorrections`
};

/// A cell that needs a correction in every frame, such as beside an island or at a tile's edge. Both sides
/// list it, so its index is not sent again. Its corrections are predicted from the last two, and only the
/// residual is sent, in whole levels.
struct TrackedCell {
  std::uint32_t index = 0;               // y * width + x
  std::int32_t previous_correction = 0;  // in quarter levels
  std::int32_t second_previous_correction = 0;
  std::uint32_t residual_magnitude = 0;  // about 40 times the moving average of the residual codes

  static TrackedCell from_correction(const Correction& first) {
    return {first.index, quarters_per_level * first.amount, 0,
            2 * get_weight(encode_zigzag(first.amount)) + 20};
  }

  /// Truncation toward 0 makes the prediction decay to 0.
  std::int32_t predict_correction() const {
    return (9 * previous_correction - 5 * second_previous_correction) / 8;
  }
  unsigned get_rice_parameter() const { return compute_code_order(residual_magnitude >> 5U); }
  bool is_inactive() const { return residual_magnitude == 0; }

  void record_correction(std::int32_t correction, std::uint32_t residual_code) {
    second_previous_correction = previous_correction;
    previous_correction = correction;
    residual_magnitude = ((7 * residual_magnitude) >> 3U) + get_weight(residual_code);
  }

 private:
  static std::uint32_t get_weight(std::uint32_t code) { return 5 * std::min(code, 0xFFFFU); }
};

}  // namespace pond::codec
