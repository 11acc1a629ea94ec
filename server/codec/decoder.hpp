#pragma once

#include <optional>

#include "codec/frame.hpp"
#include "codec/key_frame.hpp"
#include "codec/sparse_coding.hpp"

namespace pond::codec {

/// Turns frames into pictures.
class Decoder {
 public:
  /// Throws `FrameError` for a bad frame, and then refuses deltas until the next key frame.
  void decode(const Frame& frame);

  /// Of the last frame decoded; meaningless after one was refused.
  const Picture& get_picture();

 private:
  void apply_delta(const Frame& frame, CodecContext& context, Predictor& predictor);
  void amend(BitReader& in, const CodecContext& context, Plane& plane);
  void correct(BitReader& in, const CodecContext& context, Predictor& predictor, bool stepped);
  void draw(const CodecContext& context, const Predictor& predictor);

  std::optional<KeyFrameState> state_;  // the last key frame, as deltas have changed it
  bool awaits_motion_ = false;
  Picture picture_;
  bool picture_is_stale_ = false;

  // Scratch space for one frame.
  FixedPointCorrections amendments_;
  std::vector<Correction> corrections_;
};

}  // namespace pond::codec
