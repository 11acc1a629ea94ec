#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pond {

/// Returns a zlib stream at level 1. Higher levels gain little on wave data.
std::vector<std::uint8_t> zlib_compress(std::span<const std::uint8_t> uncompressed);

/// Returns empty unless `compressed` is one valid zlib stream that inflates to exactly `size` bytes.
std::optional<std::vector<std::uint8_t>> zlib_inflate(std::span<const std::uint8_t> compressed,
                                                      std::size_t size);

/// Returns a gzip stream at level 6, for `Content-Encoding: gzip`.
std::string gzip_compress(std::string_view uncompressed);

}  // namespace pond
