#include "sim/state.hpp"

#include <array>
#include <bit>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace pond {

static_assert(std::endian::native == std::endian::little, "hashes, frames and checkpoints are little-endian");

void PondSettings::apply_command(const Command& command) {
  if (const auto* change = std::get_if<command::SetLook>(&command)) look = change->look;
  if (const auto* change = std::get_if<command::Damping>(&command)) damping = change->value;
  if (const auto* change = std::get_if<command::Pause>(&command)) paused = change->on;
  if (const auto* change = std::get_if<command::Rain>(&command)) {
    raining = change->on.value_or(raining);
    rain_rate = change->rate.value_or(rain_rate);
    rain_power = change->power.value_or(rain_power);
  }
}

PondState::PondState(const PondConfig& config)
    : settings{.look = config.look},
      rain{.state = config.seed},
      terrain(config.size, CellType::border),
      current(config.size),
      previous(config.size) {
  terrain.fill(get_interior(config.size), CellType::water);
}

std::uint64_t compute_hash(const PondState& state) {
  const Size size = state.terrain.get_size();
  const PondSettings& settings = state.settings;
  const std::array<std::uint64_t, 10> scalars = {
      static_cast<std::uint64_t>(size.width),
      static_cast<std::uint64_t>(size.height),
      static_cast<std::uint64_t>(settings.look),
      std::bit_cast<std::uint64_t>(settings.damping),
      static_cast<std::uint64_t>(settings.paused),
      static_cast<std::uint64_t>(settings.raining),
      std::bit_cast<std::uint64_t>(settings.rain_rate),
      std::bit_cast<std::uint64_t>(settings.rain_power),
      state.rain.state,
      std::bit_cast<std::uint64_t>(state.rain.drop_accumulator),
  };

  XXH3_state_t hash{};
  XXH3_64bits_reset(&hash);
  const auto add = [&](auto values) { XXH3_64bits_update(&hash, values.data(), values.size_bytes()); };
  add(std::span(scalars));
  for (int y = 0; y < size.height; ++y) add(state.current.get_row_span(y));
  for (int y = 0; y < size.height; ++y) add(state.previous.get_row_span(y));
  for (int y = 0; y < size.height; ++y) add(state.terrain.get_row_span(y));
  return XXH3_64bits_digest(&hash);
}

}  // namespace pond
