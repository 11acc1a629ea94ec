#include "scenes/codec_harness.hpp"

#include <algorithm>

#include "codec/key_frame.hpp"

namespace pond::testing {

int get_max_difference(const Picture& a, const Picture& b) {
  if (a.view != b.view || a.islands != b.islands || a.still != b.still) return 256;
  std::uint8_t max_error = 0;
  for (std::size_t i = 0; i < a.shade.size(); ++i) {
    const std::uint8_t left = a.shade[i];
    const std::uint8_t right = b.shade[i];
    max_error = std::max(max_error, static_cast<std::uint8_t>(left > right ? left - right : right - left));
  }
  return max_error;
}

CodecHarness::CodecHarness(const Pond& pond, Rect rect) : pond_(pond), rect_(rect), encoder_(pond, rect) {
  add_decoder();
}

std::size_t CodecHarness::add_decoder() {
  auto [key, restarted] = encoder_.add_decoder(
      pond_, decoders_.empty() ? codec::Quantization::fine : codec::Quantization::coarse);
  const codec::Bytes frames = codec::encode_key_frame(std::move(key));
  decoders_.emplace_back();
  if (restarted) {
    ++restart_count_;
    return broadcast(frames);
  }
  decode_message(decoders_.back(), frames);
  compare_pictures();
  return frames.size();
}

std::size_t CodecHarness::encode_tick(const TickResult& result) {
  auto [delta, restart_key_frame] = encoder_.encode_tick(pond_, result);
  if (!restart_key_frame) return broadcast(delta.value_or(codec::Bytes()));
  ++restart_count_;
  return broadcast(codec::encode_key_frame(std::move(*restart_key_frame)));
}

std::size_t CodecHarness::broadcast(const codec::Bytes& frames) {
  if (!frames.empty()) {
    for (codec::Decoder& decoder : decoders_) decode_message(decoder, frames);
  }
  compare_pictures();
  return frames.size();
}

void CodecHarness::compare_pictures() {
  shade_picture(pond_, rect_, exact_);
  for (codec::Decoder& decoder : decoders_) {
    int& max_error = &decoder == &decoders_.front() ? max_error_ : max_late_error_;
    max_error = std::max(max_error, get_max_difference(decoder.get_picture(), exact_));
  }
}

void decode_message(codec::Decoder& decoder, codec::ByteSpan message) {
  do {
    decoder.decode(codec::parse_next_frame(message));
  } while (!message.empty());
}

}  // namespace pond::testing
