#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/picture.hpp"

/// Conversion of pictures to RGB, PNG and JPEG. Thread-safe.
namespace pond::media {

struct Image {
  Size size;                      // in pixels
  std::vector<std::uint8_t> rgb;  // three bytes per pixel, row by row
};

/// Applies the look's palette to `picture`, and scales it to `pixels` with the look's filter.
Image colorize(const Picture& picture, Size pixels);

/// Returns YCbCr 4:2:0 planes, with luma padded to even dimensions. They are valid until this thread's next
/// call.
const std::array<std::vector<std::uint8_t>, 3>& colorize_for_jpeg(const Picture& picture, Size pixels);

/// Each of these returns the file contents of `picture`, scaled to `pixels`.
std::string encode_png(const Picture& picture, Size pixels);
std::string encode_jpeg(const Picture& picture, Size pixels);

}  // namespace pond::media
