#include "codec/frame.hpp"

#include <bit>

#include <libdeflate.h>

namespace pond::codec {
namespace {

constexpr std::uint8_t kind_mask = 0x03;
constexpr std::size_t checksum_bytes = 4;

std::uint32_t compute_checksum(ByteSpan bytes) {
  return libdeflate_crc32(0, bytes.data(), bytes.size());
}

}  // namespace

Bytes serialize_frame(const Frame& frame) {
  BitWriter header;
  header.write_bits(static_cast<std::uint8_t>(frame.kind) | frame.flags, 8);
  header.write_varint(frame.body.size());
  const ByteSpan prefix = header.finish();

  Bytes bytes(prefix.size() + frame.body.size() + checksum_bytes);
  const auto body = std::copy(prefix.begin(), prefix.end(), bytes.begin());
  const auto end = std::copy(frame.body.begin(), frame.body.end(), body);
  const std::uint32_t sum = compute_checksum({bytes.begin(), end});
  std::memcpy(&*end, &sum, sizeof sum);
  return bytes;
}

Frame parse_next_frame(ByteSpan& message) {
  BitReader header(message);
  const std::uint32_t type = header.read_bits(8);
  const std::uint64_t length = header.read_varint();
  const ByteSpan rest = header.get_remaining_bytes();
  if (length + checksum_bytes > rest.size()) throw FrameError("frame is truncated");

  const std::size_t checked_size = message.size() - rest.size() + length;
  if (BitReader(message.subspan(checked_size)).read_bits(32) !=
      compute_checksum(message.first(checked_size))) {
    throw FrameError("frame checksum mismatch");
  }
  const Frame frame{static_cast<FrameKind>(type & kind_mask),
                    static_cast<std::uint8_t>(type & ~std::uint32_t{kind_mask}), rest.first(length)};
  const std::uint8_t allowed_flags = frame.kind == FrameKind::motion ? 0 : frame_flag::still;
  if (frame.kind != FrameKind::delta && frame.flags > allowed_flags) {
    throw FrameError(fmt::format("type byte {:#04x} has an unknown flag", type));
  }
  message = message.subspan(checked_size + checksum_bytes);
  return frame;
}

void write_viewport(BitWriter& out, const Viewport& view) {
  const auto& [pond, rect, look] = view;
  for (const int field : {pond.width, pond.height, rect.x, rect.y, rect.width, rect.height}) {
    out.write_bits(static_cast<std::uint64_t>(field), 16);
  }
  out.write_bits(static_cast<std::uint8_t>(look), 8);
}

Viewport read_viewport(BitReader& in) {
  const auto read_field = [&] { return static_cast<int>(in.read_bits(16)); };
  const Size pond{read_field(), read_field()};
  const Rect rect{read_field(), read_field(), read_field(), read_field()};
  const std::uint32_t look = in.read_bits(8);
  check_range("pond width", pond.width, min_side, max_side);
  check_range("pond height", pond.height, min_side, max_side);
  check_range("rectangle width", rect.width, 1, pond.width - rect.x);
  check_range("rectangle height", rect.height, 1, pond.height - rect.y);
  check_range("look id", look, 0, std::ssize(look_styles) - 1);
  return {pond, rect, static_cast<Look>(look)};
}

void write_gain(BitWriter& out, float gain) {
  out.write_bits(std::bit_cast<std::uint32_t>(gain), 32);
}

float read_gain(BitReader& in) {
  const auto gain = std::bit_cast<float>(in.read_bits(32));
  if (gain >= 0.5F && gain < 1) return gain;
  throw FrameError(fmt::format("gain is {}, expected at least 0.5 and below 1", gain));
}

}  // namespace pond::codec
