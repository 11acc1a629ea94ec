#include "codec/residual_encoder.hpp"

#include <cmath>
#include <utility>

#include "codec/sparse_coding.hpp"

namespace pond::codec {
namespace {

// Corrections round up only from these fractions. Smaller numbers cost fewer bits, and a tracked cell's own
// rounding would otherwise keep it busy for ever.
constexpr float tracked_dead_zone = 0.63F;
constexpr float miss_dead_zone = 0.7F;

// A joiner's error fades, but its floats never become quite the same as ours.
constexpr float lasting_doubt = 0x1p-10F;

/// Drops the fraction if it is below `threshold`, and otherwise rounds away from 0, without a branch.
std::int32_t round_at(float threshold, float value) {
  return static_cast<std::int32_t>(value + std::copysign(1 - threshold, value));
}

/// How far a pixel may be from the unrounded true shade, in levels. Under 1.5, it is at most one level from
/// the rounded one. The margin is for the water's own rounding, which piles up for as long as a wave lasts.
float tolerance_at(float gain) {
  return 1.5F - 0.0002F / (1 - gain);
}

}  // namespace

ResidualEncoder::ResidualEncoder(Predictor start, float doubt)
    : predictor_(std::move(start)),
      doubt_(doubt),
      truth_({predictor_.current.get_size().width, 1}),
      missed_columns_(static_cast<std::size_t>(truth_.get_size().width)) {}

// One pass, a row at a time, so that each row is still in the fastest cache when it is compared.
void ResidualEncoder::encode_residuals(const CodecContext& context, const Plane& heights, bool stepped,
                                       BitWriter& out) {
  doubt_ = std::max(lasting_doubt, stepped ? doubt_ * std::sqrt(context.gain) : doubt_);
  misses_.clear();
  std::size_t next_tracked = 0;
  for (int y = 0; y < context.get_size().height; ++y) {
    if (stepped) {
      const kernels::StepRowArgs row = predictor_.row_to_predict(context, y, context.gain);
      kernels::step_and_shade_row(row, context.row_to_shade(heights, y, truth_.get_row(0)));
      context.mirror_at_walls(truth_.get_row(0));
      next_tracked = correct_tracked(context, y, row.older, next_tracked, out);
      correct_misses(context, y, row.older);
    } else {
      context.shade_row(heights, y, truth_.get_row(0));
      correct_misses(context, y, predictor_.current.get_row(y));
    }
  }
  write_corrections(out, misses_);
  if (!stepped) return;
  std::swap(predictor_.current, predictor_.previous);
  predictor_.update_tracked(context, misses_);
}

/// Corrects the tracked cells of row `y`, which begin at `first`, and returns where the next row's begin.
std::size_t ResidualEncoder::correct_tracked(const CodecContext& context, int y, float* shown,
                                             std::size_t first, BitWriter& out) {
  const std::uint32_t row_start = context.get_index({0, y});
  const std::uint32_t row_end = context.get_index({0, y + 1});
  const float* truth = truth_.get_row(0);
  const std::span tracked(predictor_.tracked);
  std::size_t next = first;
  for (; next < tracked.size() && tracked[next].index < row_end; ++next) {
    TrackedCell& cell = tracked[next];
    const std::uint32_t x = cell.index - row_start;
    const std::int32_t expected = cell.expected();
    const std::int32_t surprise =
        round_at(tracked_dead_zone, limited(truth[x]) - shown[x] - to_levels(expected));
    out.write_rice(encode_zigzag(surprise), cell.order());
    cell.record(expected + quarters_per_level * surprise, encode_zigzag(surprise));
    shown[x] += to_levels(cell.last);
  }
  return next;
}

void ResidualEncoder::correct_misses(const CodecContext& context, int y, float* shown) {
  const float* truth = truth_.get_row(0);
  const std::size_t count = kernels::find_out_of_tolerance(
      truth, shown, context.get_size().width, {tolerance_at(context.gain), doubt_}, missed_columns_.data());
  for (const int x : std::span(missed_columns_).first(count)) {
    const std::int32_t levels = round_at(miss_dead_zone, limited(truth[x]) - shown[x]);
    if (levels == 0) continue;  // it is at the limit already
    shown[x] += static_cast<float>(levels);
    misses_.push_back({context.get_index({x, y}), levels});
  }
}

}  // namespace pond::codec
