#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "codec/codec_context.hpp"
#include "codec/tracked_cell.hpp"

namespace pond::codec {

/// Frames follow shade this far from rest and no further. The picture has saturated long before.
inline float limited(float shade) {
  constexpr float max_shade = 0x1p19F;
  return std::min(std::max(shade, -max_shade), max_shade);
}

/// A decoder's last two pictures, as unclamped shade. Shade is linear in the heights, so the water's own step
/// predicts the next picture from them.
struct Predictor {
  Predictor() = default;
  explicit Predictor(Size size) : current(size), previous(size) {}

  /// With no error at all.
  static Predictor from_pond(const Pond& pond, const CodecContext& context);

  /// Readies row `y` for the kernel that predicts it. Swap the planes after the last row.
  kernels::StepRowArgs row_to_predict(const CodecContext& context, int y, float gain);

  /// The whole step, but for the swap.
  void step_older(const CodecContext& context, float gain);

  void clear();
  void clear(Point cell) { current.at(cell.x, cell.y) = previous.at(cell.x, cell.y) = 0; }

  /// After a step: forgets faded cells, and tracks those that were `corrected` where that is likely to recur.
  void update_tracked(const CodecContext& context, std::span<const Correction> corrected);

  Plane current;
  Plane previous;
  std::vector<TrackedCell> tracked;  // in order of index
};

}  // namespace pond::codec
