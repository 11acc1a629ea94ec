#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sim/state.hpp"

namespace pond::bench {

/// The baseline implementation: auto-vectorized loops in the paper look, and one JPEG per frame. It has no
/// commands, so it copies its state from a real pond.
class BaselinePond {
 public:
  explicit BaselinePond(const PondState& state);

  void step();
  const std::vector<std::uint8_t>& shade();

  /// Compresses the last shade plane at quality 90, and returns the size in bytes.
  std::size_t compress();

 private:
  int width_;
  int height_;
  float damping_;
  std::vector<float> current_;
  std::vector<float> previous_;
  std::vector<std::uint8_t> islands_;
  std::vector<std::uint8_t> shade_;
};

/// Subtracts `subtrahend` from `from`: the minimal loop that reads two planes and writes one.
void subtract(std::vector<float>& from, const std::vector<float>& subtrahend);

}  // namespace pond::bench
