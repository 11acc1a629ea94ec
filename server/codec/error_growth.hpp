#pragma once

#include <algorithm>

namespace pond::codec {

/// A decoder's error is a wave, and damping takes it away. But commands can also pump a wave up, as they can
/// the water itself. This reckons the most that they may have multiplied an error's energy by.
class ErrorGrowthEstimator {
 public:
  void record_step(float gain) {
    by_damping_ = std::max(1.0F, by_damping_ * gain);
    by_cuts_ = std::max(1.0F, by_cuts_ * gain);
  }

  /// Damping also pulls on the longest waves like a spring, and weakening that lets them swing further.
  void record_gain_change(float from, float to) { by_damping_ *= std::max(1.0F, (1 - from) / (1 - to)); }

  /// A hole in a wave has steep sides. `share` is the part of all cells that was set to 0.
  void record_cleared_cells(float share) { by_cuts_ *= 1 + share; }

  /// The longest waves hold so little of an error that damping may sweep its whole range once.
  bool exceeds_limit() const { return by_damping_ > 128 || by_cuts_ > 1.3F; }

 private:
  float by_damping_ = 1;
  float by_cuts_ = 1;
};

}  // namespace pond::codec
