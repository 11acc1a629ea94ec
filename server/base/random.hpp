#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace pond {

/// Returns 64 bits from the system's secure generator. Thread-safe, like the other functions here.
std::uint64_t generate_random_bits();

/// Returns a random 32-bit seed, which every JSON parser represents exactly.
inline std::uint64_t generate_seed() {
  return generate_random_bits() >> 32U;
}

/// 32 characters, without the ambiguous `l`, `o`, `0` and `1`.
inline constexpr std::string_view token_alphabet = "abcdefghijkmnpqrstuvwxyz23456789";

/// Returns `length` random characters of 5 bits each, valid in a URL and as a room name.
std::string generate_token(std::size_t length);

}  // namespace pond
