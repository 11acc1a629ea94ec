#pragma once

#include <cstddef>
#include <vector>

#include "codec/bit_stream.hpp"
#include "codec/predictor.hpp"

namespace pond::codec {

/// Keeps what a decoder keeps, and writes a correction wherever that strays from the true shade. This costs
/// more than the water's own step, so an encoder has one only when it cannot otherwise know a decoder's
/// error.
class ResidualEncoder {
 public:
  /// Decoders hold `start`, to within `doubt` levels.
  explicit ResidualEncoder(Predictor start, float doubt = 0);

  Predictor& get_predictor() { return predictor_; }

  /// Predicts, if the pond `stepped`, and writes the corrections that end a delta.
  void encode_residuals(const CodecContext& context, const Plane& heights, bool stepped, BitWriter& out);

 private:
  std::size_t correct_tracked(const CodecContext& context, int y, float* shown, std::size_t first,
                              BitWriter& out);
  void correct_misses(const CodecContext& context, int y, float* shown);

  Predictor predictor_;
  float doubt_;  // fades like any wave

  // Scratch space for one frame.
  Plane truth_;  // one row
  std::vector<int> missed_columns_;
  std::vector<Correction> misses_;
};

}  // namespace pond::codec
