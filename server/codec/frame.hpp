#pragma once

#include <cstdint>

#include "codec/bit_stream.hpp"
#include "sim/picture.hpp"

/// The envelope and the fields that the kinds of frame share. The format is in proto/frames.md.
namespace pond::codec {

enum class FrameKind : std::uint8_t { delta = 0, key = 1, whole = 2, motion = 3 };

/// The upper bits of a frame's first byte.
namespace frame_flag {
inline constexpr std::uint8_t still = 0x04;    // any kind but motion: the water is flat
inline constexpr std::uint8_t clear = 0x08;    // delta: start from flat water
inline constexpr std::uint8_t islands = 0x10;  // delta: some cells changed between water and island
inline constexpr std::uint8_t gain = 0x20;     // delta: the predictor's gain changed
inline constexpr std::uint8_t step = 0x40;     // delta: predict before correcting
inline constexpr std::uint8_t patch = 0x80;    // delta: some cells are replaced in both planes
}  // namespace frame_flag

/// A frame without its envelope. `body` does not own its bytes.
struct Frame {
  FrameKind kind = FrameKind::delta;
  std::uint8_t flags = 0;
  ByteSpan body;

  bool has_flag(std::uint8_t flag) const { return (flags & flag) != 0; }
};

/// Returns the encoded frame: type byte, length, body and checksum.
Bytes serialize_frame(const Frame& frame);

/// Validates the envelope of the first frame in `message`, and advances `message` past it. Throws
/// `FrameError`.
Frame parse_next_frame(ByteSpan& message);

/// The readers throw `FrameError` for a field that is out of range.
void write_viewport(BitWriter& out, const Viewport& view);
Viewport read_viewport(BitReader& in);

void write_gain(BitWriter& out, float gain);
float read_gain(BitReader& in);

}  // namespace pond::codec
