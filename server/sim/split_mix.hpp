#pragma once

#include <cstdint>

namespace pond {

/// Advances `state` and returns the next SplitMix64 value, which is the same on every machine.
inline std::uint64_t generate_split_mix(std::uint64_t& state) {
  std::uint64_t z = state += 0x9E3779B97F4A7C15;
  z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27U)) * 0x94D049BB133111EB;
  return z ^ (z >> 31U);
}

}  // namespace pond
