#include "codec/impulse_encoder.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iterator>

#include "sim/split_mix.hpp"

namespace pond::codec {
namespace {

using Runs = std::span<const CellChanges::Run>;

// A height change alters the shade within one cell, and the step propagates that by one more.
constexpr int shade_radius = 1;
constexpr int step_radius = 2;

/// Calls `visit(y, nearby_runs)` for each row of `rect` that is within `radius` rows of a run.
template <class Visit>
void for_each_row_near(Runs runs, Rect rect, int radius, Visit visit) {
  auto first = runs.begin();
  auto last = first;
  for (int y = rect.y;; ++y) {
    first = std::find_if(first, runs.end(), [&](const auto& run) { return run.y >= y - radius; });
    if (first == runs.end()) return;
    y = std::max(y, first->y - radius);
    if (y >= rect.get_bottom()) return;
    last = std::find_if(last, runs.end(), [&](const auto& run) { return run.y > y + radius; });
    visit(y - rect.y, Runs(first, last));
  }
}

}  // namespace

void Patch::write(BitWriter& out) const {
  cells.write(out);
  current.write(out);
  previous.write(out);
}

ImpulseEncoder::ImpulseEncoder(int width)
    : increments_({width, 3}), shade_({width, 2}), columns_(static_cast<std::size_t>(width)) {}

const FixedPointCorrections& ImpulseEncoder::compute_impulses(const CodecContext& context,
                                                              const CellChanges& changes,
                                                              unsigned fraction_bits) {
  const Rect rect = context.view.rect;
  float* shade = shade_.get_row(0);
  for_each_row_near(changes.get_increments(), rect, shade_radius, [&](int y, Runs nearby_runs) {
    const auto for_each_increment = [&](auto visit) {
      for (const CellChanges::Run& run : nearby_runs) {
        float* row = increments_.get_row(1 + run.y - rect.y - y);
        const std::span<const float> amounts = changes.get_amounts(run);
        const int right = std::min(run.right, rect.get_right() + shade_radius);
        for (int x = std::max(run.left, rect.x - shade_radius); x < right; ++x) {
          visit(row[x - rect.x], amounts[x - run.left]);
        }
      }
    };
    for_each_increment([](float& height, float amount) { height += amount; });
    kernels::shade_row(kernels::ShadeRowArgs::from_planes(increments_, {0, 1}, context.view.look, shade),
                       context.terrain.get_row(y), rect.width);
    for_each_increment([](float& height, float /*amount*/) { height = 0; });
    context.mirror_at_borders(shade);
    for (const int x : std::span(columns_).first(kernels::find_nonzero(shade, rect.width, columns_.data()))) {
      current_shades_.push_back({context.get_index({x, y}), shade[x]});
    }
  });
  quantize_stochastically(current_shades_, fraction_bits, impulses_);
  return impulses_;
}

const Patch& ImpulseEncoder::compute_patch(const CodecContext& context, const Pond& pond, bool stepped,
                                           unsigned fraction_bits) {
  const Runs cleared_runs = pond.get_cell_changes().get_cleared_runs();
  const Runs increments = stepped ? Runs() : pond.get_cell_changes().get_increments();
  std::vector<CellChanges::Run> runs;
  std::merge(cleared_runs.begin(), cleared_runs.end(), increments.begin(), increments.end(),
             std::back_inserter(runs), [](const auto& a, const auto& b) { return a.y < b.y; });

  const Rect rect = context.view.rect;
  const int radius = stepped ? step_radius : shade_radius;
  patch_.cells.clear();
  for_each_row_near(runs, rect, radius, [&](int y, Runs nearby_runs) {
    std::vector<int>& is_affected = columns_;
    std::fill(is_affected.begin(), is_affected.end(), 0);
    for (const CellChanges::Run& run : nearby_runs) {
      const int margin = radius - std::abs(run.y - rect.y - y);
      const int right = std::min(run.right + margin - rect.x, rect.width);
      for (int x = std::max(run.left - margin - rect.x, 0); x < right; ++x) is_affected[x] = 1;
    }
    context.shade_row(pond.get_state().current, y, shade_.get_row(0));
    context.shade_row(pond.get_state().previous, y, shade_.get_row(1));
    for (int x = 0; x < rect.width; ++x) {
      if (is_affected[x] == 0) continue;
      const std::uint32_t index = context.get_index({x, y});
      patch_.cells.add(index);
      current_shades_.push_back({index, shade_.at(x, 0)});
      previous_shades_.push_back({index, shade_.at(x, 1)});
    }
  });
  quantize_stochastically(current_shades_, fraction_bits, patch_.current);
  quantize_stochastically(previous_shades_, fraction_bits, patch_.previous);
  return patch_;
}

/// Quantizes `shades` to `fraction_bits` with stochastic rounding, writes the result to `output` and clears
/// `shades`. Deterministic rounding would accumulate a bias when the same splash repeats on every tick.
void ImpulseEncoder::quantize_stochastically(std::vector<CellShade>& shades, unsigned fraction_bits,
                                             FixedPointCorrections& output) {
  float max_levels = 0;
  for (const CellShade& shade : shades) {
    max_levels = std::max(max_levels, std::abs(clamp_shade(shade.levels)));
  }
  while (max_levels * static_cast<float>(1U << fraction_bits) >= max_correction) --fraction_bits;

  output.fraction_bits = fraction_bits;
  output.list.clear();
  constexpr unsigned dither_bits = 16;
  const auto scale = static_cast<float>(std::uint64_t{1} << (fraction_bits + dither_bits));
  for (const auto& [index, levels] : shades) {
    const auto dither = static_cast<std::int64_t>(generate_split_mix(random_state_) >> (64 - dither_bits));
    const auto amount = (static_cast<std::int64_t>(clamp_shade(levels) * scale) + dither) >> dither_bits;
    if (amount != 0) output.list.push_back({index, static_cast<std::int32_t>(amount)});
  }
  shades.clear();
}

}  // namespace pond::codec
