#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codec/decoder.hpp"
#include "storage/log_reader.hpp"

namespace pond::load {

/// Decodes and retains the frames of one connection, for comparison with a replay of the room's log. The
/// comparison runs after the load, so that it does not compete with the server for CPU. Not thread-safe.
class FrameVerifier {
 public:
  struct VerifyResult {
    std::uint64_t frame_count = 0;
    int max_error = 0;                   // in shade levels
    std::optional<std::string> error{};  // the first mismatch
  };

  /// Decodes and retains `frame`. Throws `FrameError` if it is invalid.
  void add(const codec::Frame& frame);

  /// Replays `log`, and compares each retained frame with the exact picture of its tick.
  VerifyResult compare_with(LogReader log) const;

 private:
  static constexpr std::size_t max_retained_bytes = 32 << 20;  // later frames are only decoded

  codec::Decoder live_decoder_;
  codec::Bytes retained_frames_;
};

}  // namespace pond::load
