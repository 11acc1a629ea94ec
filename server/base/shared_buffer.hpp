#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace pond {

// Immutable buffers, shared between viewers and threads.
using SharedBytes = std::shared_ptr<const std::vector<std::uint8_t>>;
using SharedText = std::shared_ptr<const std::string>;

inline SharedText make_shared_text(std::string text) {
  return std::make_shared<const std::string>(std::move(text));
}

}  // namespace pond
