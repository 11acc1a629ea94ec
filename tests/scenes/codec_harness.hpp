#pragma once

#include <vector>

#include "codec/decoder.hpp"
#include "codec/encoder.hpp"

namespace pond::testing {

/// Returns the maximum shade difference in levels, or 256 if the viewports, islands or stillness differ.
int get_max_difference(const Picture& a, const Picture& b);

/// Connects one encoder to its decoders through the entry points that a room uses, and compares each decoder
/// with the exact picture after every tick.
class CodecHarness {
 public:
  /// Creates the encoder and its first decoder.
  CodecHarness(const Pond& pond, Rect rect);

  /// Adds a late decoder, and returns the size of its key frame in bytes.
  std::size_t add_decoder();

  /// Call after each tick. Returns the number of bytes sent to each decoder.
  std::size_t encode_tick(const TickResult& result);

  /// The maximum error in levels so far, of the first decoder and of the late ones.
  int get_max_error() const { return max_error_; }
  int get_max_late_error() const { return max_late_error_; }
  void reset_errors() { max_error_ = max_late_error_ = 0; }

  /// Returns the number of times that every decoder needed a key frame.
  int get_restart_count() const { return restart_count_; }

 private:
  std::size_t broadcast(const codec::Bytes& frames);
  void compare_pictures();

  const Pond& pond_;
  Rect rect_;
  codec::Encoder encoder_;
  std::vector<codec::Decoder> decoders_;
  Picture exact_;
  int max_error_ = 0;
  int max_late_error_ = 0;
  int restart_count_ = 0;
};

/// Decodes every frame of a message.
void decode_message(codec::Decoder& decoder, codec::ByteSpan message);

}  // namespace pond::testing
