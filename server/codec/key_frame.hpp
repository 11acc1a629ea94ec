#pragma once

#include "codec/frame.hpp"
#include "codec/predictor.hpp"
#include "codec/quantized_plane.hpp"

namespace pond::codec {

/// The uncompressed state that a new decoder needs to apply the deltas after `context.tick`.
struct KeyFrameState {
  CodecContext context;
  Predictor predictor{};  // empty for still water
  Quantization quantization = Quantization::fine;
};

/// Returns a key frame followed, unless the water is still, by its motion frame.
Bytes encode_key_frame(KeyFrameState key);

/// Both throw `FrameError` for an invalid frame. `decode_motion` completes the `key` that `decode_key`
/// returned.
KeyFrameState decode_key(const Frame& frame);
void decode_motion(const Frame& frame, KeyFrameState& key);

/// Returns the predictor that decoding `encode_key_frame(key)` gives, without the cost of entropy coding.
Predictor reconstruct_predictor(KeyFrameState key);

}  // namespace pond::codec
