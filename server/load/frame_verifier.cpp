#include "load/frame_verifier.hpp"

#include <fmt/format.h>

#include "storage/log_player.hpp"

namespace pond::load {
namespace {

constexpr int max_allowed_error_levels = 2;  // the codec's error bound for a late joiner

int get_max_difference(const std::vector<std::uint8_t>& a, const std::vector<std::uint8_t>& b) {
  std::uint8_t max_difference = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    max_difference =
        std::max(max_difference, static_cast<std::uint8_t>(std::max(a[i], b[i]) - std::min(a[i], b[i])));
  }
  return max_difference;
}

}  // namespace

void FrameVerifier::add(const codec::Frame& frame) {
  live_decoder_.decode(frame);
  live_decoder_.get_picture();
  if (retained_frames_.size() >= max_retained_bytes) return;
  const codec::Bytes serialized = codec::serialize_frame(frame);
  retained_frames_.insert(retained_frames_.end(), serialized.begin(), serialized.end());
}

FrameVerifier::VerifyResult FrameVerifier::compare_with(LogReader log) const {
  VerifyResult result;
  LogPlayer player(std::move(log), {.verify = true});
  codec::Decoder decoder;
  Picture reference;
  for (codec::ByteSpan remaining = retained_frames_; !remaining.empty() && !result.error;) {
    const codec::Frame frame = codec::parse_next_frame(remaining);
    decoder.decode(frame);
    if (frame.kind == codec::FrameKind::motion) continue;
    ++result.frame_count;
    const Picture& displayed = decoder.get_picture();
    while (player.get_pond().get_next_tick() <= displayed.tick && !player.is_finished()) {
      player.skip_idle_ticks(displayed.tick);
      player.run_tick();
    }
    shade_picture(player.get_pond(), Rect::from_size(player.get_pond().get_size()), reference);
    if (reference.tick != displayed.tick || reference.view != displayed.view ||
        reference.islands != displayed.islands) {
      result.error =
          fmt::format("the log has no tick {} with that frame's size, look and islands", displayed.tick);
      continue;
    }
    result.max_error = std::max(result.max_error, get_max_difference(reference.shade, displayed.shade));
    if (result.max_error > max_allowed_error_levels) {
      result.error = fmt::format("tick {} differs by {} levels, maximum is {}", displayed.tick,
                                 result.max_error, max_allowed_error_levels);
    }
  }
  return result;
}

}  // namespace pond::load
