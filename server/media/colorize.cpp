#include <array>

#include <libyuv/convert_from_argb.h>
#include <libyuv/planar_functions.h>
#include <libyuv/scale.h>
#include <nlohmann/json.hpp>

#include "assets/assets.hpp"
#include "media/image.hpp"

namespace pond::media {
namespace {

using ChannelBuffer = std::vector<std::uint8_t>;

constexpr std::size_t island_entry = 256;

/// One channel value per shade, followed by that of the island color.
using LookupTable = std::array<std::uint8_t, island_entry + 1>;

struct Palette {
  std::array<LookupTable, 3> rgb{};
  std::array<LookupTable, 3> luma_and_chroma{};
  bool uses_nearest_filter = false;

  void set_color(std::size_t entry, const std::string& hex_color) {
    const auto color = std::stoul(hex_color.substr(1), nullptr, 16);
    for (std::size_t i = 0; i < 3; ++i) rgb[i].at(entry) = static_cast<std::uint8_t>(color >> (16 - 8 * i));
    const std::array<std::uint8_t, 4> pixel = {rgb[2][entry], rgb[1][entry], rgb[0][entry]};
    auto& [luma, blue, red] = luma_and_chroma;
    libyuv::ARGBToJ420(pixel.data(), 0, &luma[entry], 0, &blue[entry], 0, &red[entry], 0, 1, 1);
  }
};

std::array<Palette, look_styles.size()> read_palettes() {
  std::array<Palette, look_styles.size()> palettes;
  for (const auto& look : nlohmann::json::parse(find_asset("looks.json")->contents)) {
    Palette& palette = palettes.at(look.at("id"));
    for (std::size_t shade = 0; shade < island_entry; ++shade) {
      palette.set_color(shade, look.at("palette").at(shade));
    }
    palette.set_color(island_entry, look.at("island"));
    palette.uses_nearest_filter = look.at("upscale") == "nearest";
  }
  return palettes;
}

void scale_plane(const ChannelBuffer& from, Size from_size, ChannelBuffer& to, Size to_size,
                 libyuv::FilterMode filter) {
  // libyuv darkens and then overflows when it averages many cells at once, so downscale in stages.
  constexpr int max_scale_factor = 8;
  const Size stage{std::max(to_size.width, from_size.width / max_scale_factor),
                   std::max(to_size.height, from_size.height / max_scale_factor)};
  to.resize(stage.get_area());
  libyuv::ScalePlane(from.data(), from_size.width, from_size.width, from_size.height, to.data(), stage.width,
                     stage.width, stage.height, filter);
  if (stage != to_size) scale_plane(ChannelBuffer(to), stage, to, to_size, filter);
}

/// Repeats the last column and row.
void pad_plane(ChannelBuffer& channel, Size from, Size to) {
  ChannelBuffer extended(to.get_area());
  for (int y = 0; y < to.height; ++y) {
    const std::uint8_t* row = &channel[Size{from.width, std::min(y, from.height - 1)}.get_area()];
    std::uint8_t* end = std::copy_n(row, from.width, &extended[Size{to.width, y}.get_area()]);
    std::fill_n(end, to.width - from.width, row[from.width - 1]);
  }
  channel = std::move(extended);
}

const Palette& get_palette(const Picture& picture) {
  static const auto palettes = read_palettes();
  return palettes.at(static_cast<std::size_t>(picture.view.look));
}

// A channel at a time, because libyuv averages properly when it shrinks planes, but not packed pixels.
// Buffers are reused between calls: page faults cost more than colorizing.
void colorize_channel(const Picture& picture, const LookupTable& lookup_table, Size pixels,
                      ChannelBuffer& channel) {
  const Size cells = picture.view.rect.get_size();
  thread_local ChannelBuffer unscaled;
  unscaled.resize(cells.get_area());
  std::transform(picture.shade.begin(), picture.shade.end(), picture.islands.begin(), unscaled.begin(),
                 [&](std::uint8_t shade, std::uint8_t is_island) {
                   return lookup_table[is_island != 0 ? island_entry : shade];
                 });
  const bool uses_nearest_filter = get_palette(picture).uses_nearest_filter && pixels.width >= cells.width;
  scale_plane(unscaled, cells, channel, pixels,
              uses_nearest_filter ? libyuv::kFilterNone : libyuv::kFilterBox);
}

}  // namespace

const std::array<ChannelBuffer, 3>& colorize_for_jpeg(const Picture& picture, Size pixels) {
  const Size halved{(pixels.width + 1) / 2, (pixels.height + 1) / 2};
  thread_local std::array<ChannelBuffer, 3> scaled;
  for (std::size_t i = 0; i < 3; ++i) {
    colorize_channel(picture, get_palette(picture).luma_and_chroma[i], i == 0 ? pixels : halved, scaled[i]);
  }
  if (const Size even{2 * halved.width, 2 * halved.height}; even != pixels) {
    pad_plane(scaled[0], pixels, even);
  }
  return scaled;
}

Image colorize(const Picture& picture, Size pixels) {
  thread_local std::array<ChannelBuffer, 3> scaled;
  for (std::size_t i = 0; i < 3; ++i) {
    colorize_channel(picture, get_palette(picture).rgb[i], pixels, scaled[i]);
  }
  Image image{pixels, std::vector<std::uint8_t>(3 * pixels.get_area())};
  libyuv::MergeRGBPlane(scaled[0].data(), pixels.width, scaled[1].data(), pixels.width, scaled[2].data(),
                        pixels.width, image.rgb.data(), 3 * pixels.width, pixels.width, pixels.height);
  return image;
}

}  // namespace pond::media
