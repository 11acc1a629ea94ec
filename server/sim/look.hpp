#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace pond {

/// The numbers appear in frames and in the state hash.
enum class Look : std::uint8_t { lagoon = 0, paper = 1, retro = 2 };

/// Shade levels per unit of height. The codec requires shade to be linear in the heights.
struct ShadeWeights {
  float slope_x = 0;  // left - right
  float slope_y = 0;  // up - down
  float centre = 0;
  float neighbour_sum = 0;  // left + right + up + down
};

struct LookStyle {
  Look look;
  std::string_view name;
  std::uint8_t rest_shade;
  ShadeWeights weights;
};

inline constexpr std::array look_styles = {
    // Height plus curvature, which approximates caustics. It is isotropic, so it reflects at a boundary as
    // the heights do, and boundaries need no corrections.
    LookStyle{Look::lagoon, "lagoon", 112, {.centre = 4.5F, .neighbour_sum = -0.75F}},
    LookStyle{Look::paper, "paper", 232, {.slope_x = 1.7F}},
    LookStyle{Look::retro, "retro", 128, {.slope_x = 1.0F, .slope_y = 1.0F, .centre = 1.0F}},
};

constexpr const LookStyle& get_style(Look look) {
  return look_styles.at(static_cast<std::size_t>(look));
}

}  // namespace pond
