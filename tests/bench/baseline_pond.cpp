#include "bench/baseline_pond.hpp"

#include <algorithm>

#include <turbojpeg.h>

#include "bench/bench.hpp"

namespace pond::bench {
namespace {

constexpr int rest_shade = 232;
constexpr int jpeg_quality = 90;

}  // namespace

BaselinePond::BaselinePond(const PondState& state)
    : width_(state.terrain.get_size().width),
      height_(state.terrain.get_size().height),
      damping_(static_cast<float>(state.settings.damping)),
      shade_(state.terrain.get_size().get_area(), rest_shade) {
  for (int y = 0; y < height_; ++y) {
    current_.insert(current_.end(), state.current.get_row(y), state.current.get_row(y) + width_);
    previous_.insert(previous_.end(), state.previous.get_row(y), state.previous.get_row(y) + width_);
    for (const CellType cell : state.terrain.get_row_span(y)) {
      islands_.push_back(cell == CellType::island ? 1 : 0);
    }
  }
}

// Both loops are free of branches and of aliasing, so that the compiler vectorises them.
void BaselinePond::step() {
  const int width = width_;
  const float damping = damping_;
  for (int y = 1; y < height_ - 1; ++y) {
    const float* __restrict current = &current_[y * width];
    const std::uint8_t* __restrict islands = &islands_[y * width];
    float* __restrict previous = &previous_[y * width];
    for (int x = 1; x < width - 1; ++x) {
      const float neighbor_sum = current[x - 1] + current[x + 1] + current[x - width] + current[x + width];
      previous[x] = (neighbor_sum / 2 - previous[x]) * damping * static_cast<float>(1 - islands[x]);
    }
  }
  std::swap(current_, previous_);
}

const std::vector<std::uint8_t>& BaselinePond::shade() {
  const int width = width_;
  for (int y = 1; y < height_ - 1; ++y) {
    const float* __restrict current = &current_[y * width];
    const std::uint8_t* __restrict islands = &islands_[y * width];
    std::uint8_t* __restrict shade = &shade_[y * width];
    for (int x = 1; x < width - 1; ++x) {
      const float slope = (current[x - 1] - current[x + 1]) * static_cast<float>(1 - islands[x]);
      shade[x] =
          static_cast<std::uint8_t>(std::clamp(static_cast<int>(rest_shade + 0.5F + 1.7F * slope), 0, 255));
    }
  }
  return shade_;
}

std::size_t BaselinePond::compress() {
  // Shared by all ponds, so that they stay in the CPU cache.
  static const std::unique_ptr<void, int (*)(tjhandle)> compressor(tjInitCompress(), tjDestroy);
  static std::vector<unsigned char> jpeg;

  unsigned long size = tjBufSize(width_, height_, TJSAMP_GRAY);
  jpeg.resize(std::max<std::size_t>(jpeg.size(), size));
  unsigned char* out = jpeg.data();
  const int status = tjCompress2(compressor.get(), shade_.data(), width_, 0, height_, TJPF_GRAY, &out, &size,
                                 TJSAMP_GRAY, jpeg_quality, TJFLAG_NOREALLOC | TJFLAG_FASTDCT);
  check_condition(status == 0, "tjCompress2 succeeds");
  return size;
}

void subtract(std::vector<float>& from, const std::vector<float>& subtrahend) {
  std::transform(from.begin(), from.end(), subtrahend.begin(), from.begin(), std::minus{});
}

}  // namespace pond::bench
