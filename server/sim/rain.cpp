#include "sim/rain.hpp"

#include "sim/split_mix.hpp"

namespace pond {
namespace {

constexpr int max_attempts_per_drop = 64;

/// Maps 32 random bits to an interior column or row.
int scale_to_interior(std::uint32_t bits, int side) {
  return 1 + static_cast<int>((bits * static_cast<std::uint64_t>(side - 2)) >> 32U);
}

}  // namespace

int RainGenerator::take_drop_count(double rate) {
  int drop_count = 0;
  for (drop_accumulator += rate; drop_accumulator >= ticks_per_second; drop_accumulator -= ticks_per_second) {
    ++drop_count;
  }
  return drop_count;
}

std::optional<Point> RainGenerator::pick_drop_cell(const Terrain& terrain) {
  for (int attempt = 0; attempt < max_attempts_per_drop; ++attempt) {
    const std::uint64_t bits = generate_split_mix(state);
    const Point cell{scale_to_interior(static_cast<std::uint32_t>(bits >> 32U), terrain.get_size().width),
                     scale_to_interior(static_cast<std::uint32_t>(bits), terrain.get_size().height)};
    if (terrain.at(cell.x, cell.y) == CellType::water) return cell;
  }
  return std::nullopt;
}

}  // namespace pond
