#include "codec/whole_picture.hpp"

#include <algorithm>

#include "base/zlib.hpp"

namespace pond::codec {

Bytes encode_whole(const Picture& picture) {
  Bytes uncompressed = picture.shade;
  uncompressed.insert(uncompressed.end(), picture.islands.begin(), picture.islands.end());
  Bytes body = zlib_compress(uncompressed);

  BitWriter header;
  header.write_varint(static_cast<std::uint64_t>(picture.tick));
  write_viewport(header, picture.view);
  const ByteSpan prefix = header.finish();
  body.insert(body.begin(), prefix.begin(), prefix.end());
  return serialize_frame({FrameKind::whole, picture.still ? frame_flag::still : std::uint8_t{0}, body});
}

void decode_whole(const Frame& frame, Picture& picture) {
  BitReader in(frame.body);
  const auto tick = static_cast<Tick>(in.read_varint());
  const Viewport view = read_viewport(in);
  const std::size_t area = view.rect.get_size().get_area();

  const auto uncompressed = zlib_inflate(in.get_remaining_bytes(), 2 * area);
  if (!uncompressed) throw FrameError(fmt::format("whole picture does not inflate to {} bytes", 2 * area));
  const ByteSpan islands = ByteSpan(*uncompressed).subspan(area);
  check_range("island byte", *std::max_element(islands.begin(), islands.end()), 0, 1);

  picture.prepare_buffers(tick, view, frame.has_flag(frame_flag::still));
  std::copy_n(uncompressed->begin(), area, picture.shade.begin());
  std::copy(islands.begin(), islands.end(), picture.islands.begin());
}

}  // namespace pond::codec
