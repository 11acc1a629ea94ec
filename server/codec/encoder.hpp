#pragma once

#include <optional>
#include <variant>

#include "codec/error_growth.hpp"
#include "codec/impulse_encoder.hpp"
#include "codec/key_frame.hpp"
#include "codec/residual_encoder.hpp"
#include "sim/pond.hpp"

namespace pond::codec {

/// What every decoder needs for one tick. At most one field is set; neither if the picture is unchanged.
struct EncodedTick {
  std::optional<Bytes> delta{};
  std::optional<KeyFrameState>
      restart_key_frame{};  // the stream restarted, and later deltas follow this key frame
};

/// The key frame that a new decoder starts from.
struct JoinKeyFrame {
  KeyFrameState key;
  bool restarted = false;  // the stream restarted, so every existing decoder needs `key` too
};

/// Encodes one rectangle of a pond, once for all its decoders. Use it on one thread at a time. Key frames are
/// returned as copies of its state, which `encode_key_frame` can compress on any thread.
class Encoder {
 public:
  /// Starts from the current state of `pond`. `rect` is in cells.
  Encoder(const Pond& pond, Rect rect) : Encoder(pond, rect, std::nullopt) {}

  /// Encodes the tick that returned `result`. Call it after every tick. Restarts the stream if the look
  /// changed, or if a mode switch requires it.
  EncodedTick encode_tick(const Pond& pond, const TickResult& result);

  /// Returns a key frame for the last encoded tick, quantized no more coarsely than `max_quantization`.
  /// Restarts the stream if heights are too large for a new decoder to converge; never before the first
  /// delta.
  JoinKeyFrame add_decoder(const Pond& pond, Quantization max_quantization);

 private:
  /// Sends only what commands and rain changed. If every cell obeys the wave equation, that bounds a
  /// decoder's drift, and the encoder need not read the rest of the pond.
  struct OpenLoop {
    float initial_quantization_error;  // upper bound on what remains of the first key frame's, in levels
  };

  /// Also runs a decoder's prediction, and corrects every cell that is out of tolerance.
  struct ClosedLoop {
    ResidualEncoder residual_encoder;
    bool has_diverged_decoders = false;  // some decoder's floats differ from those of `residual_encoder`
  };

  Encoder(const Pond& pond, Rect rect, std::optional<Tick> closed_loop_until_tick);

  bool requires_closed_loop() const { return context_.has_unpredictable_cells() || closed_loop_until_tick_; }
  bool is_unstable(const Pond& pond) const;
  KeyFrameState restart_stream(const Pond& pond);
  KeyFrameState make_key(const Pond& pond, Quantization max_quantization);
  std::optional<Bytes> encode_delta(const Pond& pond, const TickResult& result);
  void reset_to_zero_state();
  void record_cleared_cells(const CellRuns& cells);
  void find_terrain_changes(const Pond& pond, Rect changed);
  std::uint8_t write_delta_body(const Pond& pond, bool stepped);

  CodecContext context_;
  ImpulseEncoder impulse_encoder_;
  std::variant<OpenLoop, ClosedLoop> mode_ = OpenLoop{0};
  std::optional<Tick> closed_loop_until_tick_;  // survives a restart
  ErrorGrowthEstimator error_growth_;
  bool has_sent_delta_ = false;

  // Buffers that are reused for each frame.
  CellRuns toggles_;
  BitWriter body_;
};

}  // namespace pond::codec
