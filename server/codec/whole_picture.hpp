#pragma once

#include "codec/frame.hpp"
#include "sim/picture.hpp"

namespace pond::codec {

/// Returns a lossless frame that depends on no other frame.
Bytes encode_whole(const Picture& picture);

/// Decodes a frame of kind `whole` into `picture`. Throws `FrameError`.
void decode_whole(const Frame& frame, Picture& picture);

}  // namespace pond::codec
