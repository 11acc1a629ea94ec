#include "media/image.hpp"

#include <fstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <spng.h>
#include <turbojpeg.h>

#include "scenes/scene.hpp"
#include "support/catch.hpp"
#include "support/project.hpp"

namespace pond::testing {
namespace {

using media::colorize;
using media::Image;

Picture make_flat_picture(Size size, Look look, std::uint8_t level) {
  Picture picture;
  picture.prepare_buffers(0, {size, Rect::from_size(size), look}, false);
  std::fill(picture.shade.begin(), picture.shade.end(), level);
  return picture;
}

std::string get_color(const Image& image, int x, int y) {
  const std::uint8_t* pixel = &image.rgb.at(3 * static_cast<std::size_t>(y * image.size.width + x));
  return fmt::format("#{:02x}{:02x}{:02x}", pixel[0], pixel[1], pixel[2]);
}

int get_red(const Image& image, int x, int y) {
  return image.rgb.at(3 * static_cast<std::size_t>(y * image.size.width + x));
}

Picture make_rainy_picture(Look look) {
  const Pond pond = run_scene(make_rain_scene({61, 43}, 30, 0.98, 60).copy_with_look(look));
  Picture picture;
  shade_picture(pond, Rect::from_size(pond.get_size()), picture);
  return picture;
}

}  // namespace

TEST_CASE("every shade and island has its look's color", "[media]") {
  for (const auto& look : nlohmann::json::parse(std::ifstream(get_project_path("proto/looks.json")))) {
    Picture picture = make_flat_picture({256, 16}, look["id"].get<Look>(), 0);
    for (int x = 0; x < 256; ++x) picture.shade[x] = static_cast<std::uint8_t>(x);
    picture.islands[256] = 1;
    const Image image = colorize(picture, {256, 16});
    std::vector<std::string> colors(256);
    for (int x = 0; x < 256; ++x) colors[x] = get_color(image, x, 0);
    CHECK(colors == look["palette"].get<std::vector<std::string>>());
    CHECK(get_color(image, 0, 1) == look["island"].get<std::string>());
  }
}

TEST_CASE("retro upscales with nearest-neighbour filtering", "[media]") {
  Picture picture = make_flat_picture({200, 20}, Look::retro, 0);
  for (std::size_t i = 0; i < picture.shade.size(); ++i) picture.shade[i] = static_cast<std::uint8_t>(i * 37);
  const Image cells = colorize(picture, {200, 20});
  const int scale = GENERATE(2, 3, 4, 7);
  const Image image = colorize(picture, {200 * scale, 20 * scale});
  int mismatch_count = 0;
  for (int y = 0; y < image.size.height; ++y) {
    for (int x = 0; x < image.size.width; ++x) {
      mismatch_count += get_red(image, x, y) != get_red(cells, x / scale, y / scale);
    }
  }
  CHECK(mismatch_count == 0);
}

TEST_CASE("paper upscales with interpolation, and downscales by averaging", "[media]") {
  Picture picture = make_flat_picture({60, 60}, Look::paper, 0);
  for (std::size_t i = 0; i < picture.shade.size(); ++i) picture.shade[i] = i % 60 < 30 ? 0 : 200;
  const Image grown = colorize(picture, {240, 240});
  for (int x = 118; x < 123; ++x) CHECK(get_red(grown, x, 100) > get_red(grown, x - 1, 100));
  CHECK(std::abs(get_red(grown, 119, 100) + get_red(grown, 120, 100) - 200) <= 4);

  for (std::size_t i = 0; i < picture.shade.size(); ++i) picture.shade[i] = i % 5 == 0 ? 200 : 0;
  CHECK(std::abs(get_red(colorize(picture, {12, 12}), 5, 5) - 40) <= 1);
}

TEST_CASE("flat water is flat at any size", "[media]") {
  const Picture picture =
      make_flat_picture(GENERATE(Size{17, 4096}, Size{481, 33}, Size{1, 1}), Look::paper, 232);
  for (const Size pixels : {Size{1, 1}, Size{16, 1}, Size{17, 9}, Size{963, 67}, Size{16, 4096}}) {
    const Image image = colorize(picture, pixels);
    REQUIRE(image.rgb.size() == 3 * pixels.get_area());
    int max_error = 0;
    for (std::size_t i = 0; i < image.rgb.size(); i += 3) {
      max_error = std::max(max_error, std::abs(image.rgb[i] - 232));
    }
    CAPTURE(picture.view.pond.width, pixels.width, pixels.height);
    CHECK(max_error <= 4);
  }
}

TEST_CASE("a PNG decodes to the exact image", "[media]") {
  const Picture picture = make_rainy_picture(Look::paper);
  const Image image = colorize(picture, {245, 173});
  const std::string png = media::encode_png(picture, image.size);
  std::vector<std::uint8_t> decoded(image.rgb.size());
  spng_ctx* context = spng_ctx_new(0);
  spng_set_png_buffer(context, png.data(), png.size());
  CHECK(spng_decode_image(context, decoded.data(), decoded.size(), SPNG_FMT_RGB8, 0) == 0);
  spng_ctx_free(context);
  CHECK((decoded == image.rgb));
}

TEST_CASE("a JPEG decodes with a mean error below 3", "[media]") {
  const Picture picture = make_rainy_picture(GENERATE(Look::paper, Look::lagoon));
  const Image image = colorize(picture, GENERATE(Size{245, 173}, Size{488, 344}));
  const std::string jpeg = media::encode_jpeg(picture, image.size);
  std::vector<std::uint8_t> decoded(image.rgb.size());
  tjhandle context = tjInitDecompress();
  CHECK(tjDecompress2(context, reinterpret_cast<const unsigned char*>(jpeg.data()), jpeg.size(),
                      decoded.data(), image.size.width, 0, image.size.height, TJPF_RGB, 0) == 0);
  tjDestroy(context);
  double error = 0;
  for (std::size_t i = 0; i < decoded.size(); ++i) error += std::abs(decoded[i] - image.rgb[i]);
  CHECK(error / static_cast<double>(decoded.size()) < 3);
}

}  // namespace pond::testing
