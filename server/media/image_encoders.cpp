#include <memory>
#include <stdexcept>

#include <spng.h>
#include <turbojpeg.h>

#include "media/image.hpp"

namespace pond::media {
namespace {

constexpr int jpeg_quality = 90;

void check_png(int error) {
  if (error != 0) throw std::runtime_error(std::string("cannot encode a PNG: ") + spng_strerror(error));
}

int append_to_string(spng_ctx* /*context*/, void* text, void* bytes, std::size_t count) {
  static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), count);
  return 0;
}

}  // namespace

std::string encode_png(const Picture& picture, Size pixels) {
  const Image image = colorize(picture, pixels);
  const std::unique_ptr<spng_ctx, void (*)(spng_ctx*)> context(spng_ctx_new(SPNG_CTX_ENCODER), spng_ctx_free);
  spng_ihdr header{};
  header.width = static_cast<std::uint32_t>(image.size.width);
  header.height = static_cast<std::uint32_t>(image.size.height);
  header.bit_depth = 8;
  header.color_type = SPNG_COLOR_TYPE_TRUECOLOR;

  std::string png;
  check_png(spng_set_png_stream(context.get(), append_to_string, &png));
  check_png(spng_set_ihdr(context.get(), &header));
  // Higher levels take several times as long, and gain little on wave images.
  check_png(spng_set_option(context.get(), SPNG_IMG_COMPRESSION_LEVEL, 1));
  check_png(spng_set_option(context.get(), SPNG_FILTER_CHOICE, SPNG_FILTER_CHOICE_UP));
  check_png(spng_encode_image(context.get(), image.rgb.data(), image.rgb.size(), SPNG_FMT_PNG,
                              SPNG_ENCODE_FINALIZE));
  return png;
}

std::string encode_jpeg(const Picture& picture, Size pixels) {
  const auto& [luma, blue, red] = colorize_for_jpeg(picture, pixels);
  std::array planes = {luma.data(), blue.data(), red.data()};
  const std::unique_ptr<void, int (*)(tjhandle)> compressor(tjInitCompress(), tjDestroy);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  const int status = tjCompressFromYUVPlanes(compressor.get(), planes.data(), pixels.width, nullptr,
                                             pixels.height, TJSAMP_420, &bytes, &size, jpeg_quality, 0);
  const std::unique_ptr<unsigned char, void (*)(unsigned char*)> owned(bytes, tjFree);
  if (status != 0) {
    throw std::runtime_error(std::string("cannot encode a JPEG: ") + tjGetErrorStr2(compressor.get()));
  }
  return {reinterpret_cast<const char*>(bytes), size};
}

}  // namespace pond::media
