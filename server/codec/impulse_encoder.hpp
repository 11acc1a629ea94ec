#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "codec/sparse_coding.hpp"
#include "sim/pond.hpp"

namespace pond::codec {

/// Cells whose shade is sent afresh, in both planes.
struct Patch {
  void write(BitWriter& out) const;

  CellRuns cells;
  FixedPointCorrections current;
  FixedPointCorrections previous;
};

/// Works out what a tick's commands and rain did to the picture, looking only where they touched the water.
/// Results have `fraction_bits` binary places, and last until the next call.
class ImpulseEncoder {
 public:
  explicit ImpulseEncoder(int width);

  /// What the splashes added to the last picture. Added before the step, it spreads as they do.
  const FixedPointCorrections& compute_impulses(const CodecContext& context, const CellChanges& disturbance,
                                                unsigned fraction_bits);

  /// The true shade wherever `splashes` and the step fall short of it: beside land that was made or removed,
  /// and, if there was no step, at the splashes too.
  const Patch& compute_patch(const CodecContext& context, const Pond& pond, bool stepped,
                             unsigned fraction_bits);

 private:
  struct CellShade {
    std::uint32_t index;
    float levels;
  };

  void round(std::vector<CellShade>& shades, unsigned fraction_bits, FixedPointCorrections& rounded);

  std::uint64_t random_state_ = 0;
  FixedPointCorrections splashes_;
  Patch patch_;

  // Scratch space.
  Plane lifts_;  // three rows
  Plane shade_;  // two rows
  std::vector<int> columns_;
  std::vector<CellShade> current_shades_;
  std::vector<CellShade> previous_shades_;
};

}  // namespace pond::codec
