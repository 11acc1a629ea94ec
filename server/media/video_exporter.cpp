#include <system_error>

#include <fmt/format.h>

#include "media/atomic_file.hpp"
#include "media/child_process.hpp"
#include "media/exporter.hpp"
#include "media/image.hpp"

namespace pond::media {
namespace {

using Arguments = std::vector<std::string>;

Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

bool is_rgb_format(const std::string& format) {
  return format == "gif" || format == "apng";
}

Arguments get_encoder_arguments(const std::string& format) {
  if (format == "apng") return {"-plays", "0"};
  if (format == "gif") {
    // A palette for each frame: one for the whole video would keep every frame in memory.
    return {"-vf", "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:dither=none"};
  }
  // yuv420p is the pixel format that all players support. The tags state its color space.
  const Arguments color = {"-vf",
                           "scale=out_color_matrix=bt709,format=yuv420p",
                           "-colorspace",
                           "bt709",
                           "-color_primaries",
                           "bt709",
                           "-color_trc",
                           "iec61966-2-1"};
  Arguments h264 = color + Arguments{"-preset", "veryfast", "-crf", "18"};
  if (format == "mp4" || format == "mov" || format == "m4v") {
    return h264 + Arguments{"-movflags", "+faststart"};
  }
  if (format == "mkv") return h264;
  if (format == "webm") {
    return color +
           Arguments{"-crf", "24", "-b:v", "0", "-deadline", "realtime", "-cpu-used", "8", "-row-mt", "1"};
  }
  if (format == "webp") return {"-loop", "0"};
  return {"-pix_fmt", "yuv420p", "-q:v", "2"};
}

/// 4:2:0 chroma subsampling requires even dimensions.
Size get_encodable_size(Size pixels, const std::string& format) {
  if (is_rgb_format(format)) return pixels;
  return {pixels.width + pixels.width % 2, pixels.height + pixels.height % 2};
}

class VideoExporter final : public Exporter {
 public:
  explicit VideoExporter(const ExportOptions& options)
      : pixels_(get_encodable_size(options.pixels, get_file_format(options.path))),
        output_file_(options.path, options.overwrite),
        ffmpeg_(Arguments{"ffmpeg", "-loglevel", "error", "-y", "-f", "rawvideo", "-pixel_format", "rgb24",
                          "-video_size", fmt::format("{}x{}", pixels_.width, pixels_.height), "-framerate",
                          std::to_string(options.frames_per_second), "-i", "pipe:0"} +
                get_encoder_arguments(get_file_format(options.path)) + Arguments{output_file_.get_path()}) {}

  void add(const Picture& picture) override {
    if (!ffmpeg_.write(colorize(picture, pixels_).rgb)) throw_error();
  }

  void finish() override {
    if (!ffmpeg_.wait()) throw_error();
    output_file_.commit();
  }

 private:
  [[noreturn]] void throw_error() const {
    throw std::runtime_error(
        fmt::format("ffmpeg could not write {}", output_file_.get_destination().string()));
  }

  Size pixels_;
  AtomicFile output_file_;  // its path is absolute, so ffmpeg cannot take it for an option or a protocol
  ChildProcess ffmpeg_;
};

}  // namespace

std::unique_ptr<Exporter> create_video_exporter(const ExportOptions& options) {
  try {
    return std::make_unique<VideoExporter>(options);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory) throw;
    throw std::runtime_error(
        "video needs ffmpeg, which is not on the PATH; install it, or export .png files");
  }
}

}  // namespace pond::media
