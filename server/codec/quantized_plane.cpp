#include "codec/quantized_plane.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "codec/predictor.hpp"
#include "sim/kernels.hpp"

namespace pond::codec {
namespace {

constexpr float samples_per_level = 32;
constexpr unsigned dropped_bit_count_width = 3;

constexpr unsigned weight_fraction_bits = 6;
constexpr unsigned weight_golomb_order = 3;
constexpr std::int32_t max_weight = 1 << 10;

// A block's mode is 0 if all its samples are 0, and otherwise its Rice parameter plus 1.
constexpr int block_size = 16;
constexpr std::int32_t max_block_mode = 1 + max_code_width - escape_order;

/// Low amplitudes keep more bits than `quantization` requires, because that is cheap and noise is visible
/// there.
unsigned select_dropped_bit_count(const Plane& plane, Quantization quantization) {
  constexpr std::size_t stride = 61;  // subsampling is accurate enough
  const std::span<const float> levels = plane.get_storage();
  float sum = 0;
  float nonzero_count = 1;
  for (std::size_t i = 0; i < levels.size(); i += stride) {
    const float samples = std::abs(clamp_shade(levels[i])) * samples_per_level;
    sum += samples;
    nonzero_count += std::min(samples, 1.0F);
  }
  return std::min(compute_code_order(static_cast<std::uint32_t>(sum / nonzero_count / 2)),
                  static_cast<unsigned>(quantization));
}

/// Returns the Rice parameter that minimizes the length of `codes`.
unsigned select_rice_parameter(std::span<const std::uint32_t> codes) {
  const auto compute_length = [&](unsigned parameter) {
    return std::accumulate(
        codes.begin(), codes.end(), std::uint32_t{0},
        [&](std::uint32_t sum, std::uint32_t code) { return sum + (code >> parameter) + parameter; });
  };
  const unsigned parameter =
      std::min(compute_code_order(compute_length(0) / block_size), max_block_mode - 2U);
  return compute_length(parameter + 1) + 2 < compute_length(parameter) ? parameter + 1 : parameter;
}

}  // namespace

QuantizedPlane::QuantizedPlane(Size size, FrameKind kind, unsigned dropped_bit_count)
    : size_(size),
      kind_(kind),
      dropped_bit_count_(dropped_bit_count),
      grid_({size.width + 2 * radius, radius + size.height}) {}

QuantizedPlane::QuantizedPlane(const Plane& plane, FrameKind kind, Quantization quantization)
    : QuantizedPlane(plane.get_size(), kind, select_dropped_bit_count(plane, quantization)) {
  const float scale = 1 / static_cast<float>(1U << dropped_bit_count_);
  for (int y = 0; y < size_.height; ++y) {
    const float* levels = plane.get_row(y);
    std::int32_t* samples = get_row(y);
    for (int start = 0; start < size_.width; start += block_size) {
      const int end = std::min(start + block_size, size_.width);
      const auto is_flat = [](float level) { return std::abs(level) < 0.5F / samples_per_level; };
      if (std::all_of(levels + start, levels + end, is_flat)) continue;
      for (int x = start; x < end; ++x) {
        const std::int32_t dither = compute_dither(x, y);
        const float steps = (clamp_shade(levels[x]) * samples_per_level - static_cast<float>(dither)) * scale;
        samples[x] =
            (static_cast<std::int32_t>(steps + std::copysign(0.5F, steps)) << dropped_bit_count_) + dither;
      }
    }
  }
}

void QuantizedPlane::copy_to(Plane& plane) const {
  for (int y = 0; y < size_.height; ++y) {
    std::transform(get_row(y), get_row(y) + size_.width, plane.get_row(y),
                   [](std::int32_t sample) { return static_cast<float>(sample) / samples_per_level; });
  }
}

const std::int32_t* QuantizedPlane::get_tap_row(int y, int tap) const {
  constexpr int window = 2 * radius + 1;
  return get_row(y - radius + tap / window) - radius + tap % window;
}

std::int32_t QuantizedPlane::compute_dither(int x, int y) const {
  std::uint32_t hash =
      4 * static_cast<std::uint32_t>(y * size_.width + x) + static_cast<std::uint32_t>(kind_);
  hash *= 0x9E3779B1;
  hash = (hash ^ (hash >> 15U)) * 0x85EBCA6B;
  return static_cast<std::int32_t>((hash >> 24U) & ((1U << dropped_bit_count_) - 1));
}

/// Returns the high bits of the sample with low bits `dither` that is nearest to the weighted `sum`.
std::int32_t QuantizedPlane::predict_high_bits(std::uint32_t sum, std::int32_t dither) const {
  const unsigned shift = weight_fraction_bits + dropped_bit_count_;
  return static_cast<std::int32_t>(sum - (static_cast<std::uint32_t>(dither) << weight_fraction_bits) +
                                   (1U << (shift - 1))) >>
         shift;
}

/// Fits the weights by least squares on a subsample. Cells are normalized, because code length depends on
/// relative error.
QuantizedPlane::Weights QuantizedPlane::fit_weights() const {
  constexpr std::size_t fit_sample_count = 1500;
  constexpr int sweep_count = 100;
  std::array<std::array<float, tap_count + 1>, tap_count> products{};  // last column: the target sample
  const std::size_t stride = size_.get_area() / fit_sample_count | 1U;
  for (std::size_t index = 0; index < size_.get_area(); index += stride) {
    const auto x = static_cast<int>(index % size_.width);
    const auto y = static_cast<int>(index / size_.width);
    std::array<float, tap_count + 1> window{};
    for (int tap = 0; tap <= tap_count; ++tap) window[tap] = static_cast<float>(get_tap_row(y, tap)[x]);
    const float normalization = 1 / std::inner_product(window.begin(), window.end(), window.begin(), 1e4F);
    for (int a = 0; a < tap_count; ++a) {
      for (int b = 0; b <= tap_count; ++b) products[a][b] += normalization * window[a] * window[b];
    }
  }

  // Gauss-Seidel. The last sweep rounds each weight in turn, so later weights compensate for the rounding.
  constexpr float one = 1U << weight_fraction_bits;
  std::array<float, tap_count> fitted{};
  for (int sweep = 1; sweep <= sweep_count; ++sweep) {
    for (int a = 0; a < tap_count; ++a) {
      if (products[a][a] == 0) continue;
      const float explained = std::inner_product(fitted.begin(), fitted.end(), products[a].begin(), 0.0F);
      fitted[a] += (one * products[a][tap_count] - explained) / products[a][a];
      if (sweep == sweep_count) fitted[a] = std::round(std::clamp<float>(fitted[a], -max_weight, max_weight));
    }
  }
  Weights weights{};
  std::transform(fitted.begin(), fitted.end(), weights.begin(),
                 [](float weight) { return static_cast<std::int32_t>(weight); });
  return weights;
}

void QuantizedPlane::compute_weighted_sums(int y, std::span<const std::int32_t> weights,
                                           Grid<std::int32_t>& sums) const {
  std::fill_n(sums.get_row(0), size_.width, 0);
  for (int tap = 0; tap < std::ssize(weights); ++tap) {
    kernels::add_weighted(get_tap_row(y, tap), weights[tap], size_.width, sums.get_row(0));
  }
}

void QuantizedPlane::write(BitWriter& out) const {
  out.write_bits(dropped_bit_count_, dropped_bit_count_width);
  const Weights weights = fit_weights();
  for (const std::int32_t weight : weights) out.write_exp_golomb(encode_zigzag(weight), weight_golomb_order);

  Grid<std::int32_t> sums({size_.width, 1});
  std::vector<std::uint32_t> residual_codes(static_cast<std::size_t>(size_.width));
  std::int32_t previous_block_mode = 0;
  for (int y = 0; y < size_.height; ++y) {
    const std::span samples(get_row(y), residual_codes.size());
    compute_weighted_sums(y, weights, sums);
    std::transform(
        samples.begin(), samples.end(), sums.get_row(0), residual_codes.begin(), [&](auto sample, auto sum) {
          const std::int32_t high_bits = sample >> dropped_bit_count_;
          return encode_zigzag(high_bits - predict_high_bits(static_cast<std::uint32_t>(sum),
                                                             sample - (high_bits << dropped_bit_count_)));
        });
    for (std::size_t start = 0; start < samples.size(); start += block_size) {
      const std::size_t count = std::min<std::size_t>(block_size, samples.size() - start);
      const auto codes = std::span(residual_codes).subspan(start, count);
      const bool is_flat = std::all_of(&samples[start], &samples[start] + count, std::logical_not{});
      const std::int32_t block_mode =
          is_flat ? 0 : 1 + static_cast<std::int32_t>(select_rice_parameter(codes));
      out.write_exp_golomb(encode_zigzag(block_mode - std::exchange(previous_block_mode, block_mode)));
      if (is_flat) continue;
      for (const std::uint32_t code : codes) out.write_rice(code, static_cast<unsigned>(block_mode - 1));
    }
  }
}

QuantizedPlane::QuantizedPlane(Size size, FrameKind kind, BitReader& in)
    : QuantizedPlane(size, kind, in.read_bits(dropped_bit_count_width)) {
  Weights weights{};
  for (std::int32_t& weight : weights) {
    weight = check_magnitude("prediction weight", decode_zigzag(in.read_exp_golomb(weight_golomb_order)),
                             max_weight);
  }

  Grid<std::int32_t> sums({size.width, 1});
  std::int32_t block_mode = 0;
  for (int y = 0; y < size.height; ++y) {
    compute_weighted_sums(y, std::span(weights).first(tap_count - radius),
                          sums);  // the other taps are in this row
    std::int32_t* samples = get_row(y);
    for (int x = 0; x < size.width; ++x) {
      if (x % block_size == 0) block_mode += decode_zigzag(in.read_exp_golomb());
      check_range("block mode", block_mode, 0, max_block_mode);
      if (block_mode == 0) continue;
      auto sum = static_cast<std::uint32_t>(sums.at(x, 0));
      for (int distance = radius; distance > 0; --distance) {
        sum += static_cast<std::uint32_t>(weights[tap_count - distance]) *
               static_cast<std::uint32_t>(samples[x - distance]);
      }
      const std::int32_t dither = compute_dither(x, y);
      const std::int32_t high_bits =
          predict_high_bits(sum, dither) + decode_zigzag(in.read_rice(static_cast<unsigned>(block_mode - 1)));
      samples[x] = (check_magnitude("quantized sample", high_bits, 2 * max_magnitude >> dropped_bit_count_)
                    << dropped_bit_count_) +
                   dither;
    }
  }
}

}  // namespace pond::codec
