#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "sim/picture.hpp"

/// Export of pictures to image and video files. Failures throw, with a message for the user.
namespace pond::media {

struct ExportOptions {
  std::filesystem::path path;
  Size pixels;
  int frames_per_second = 60;
  bool overwrite = false;
};

/// Receives pictures in order, from one thread. Destruction before `finish` leaves no partial file.
class Exporter {
 public:
  virtual ~Exporter() = default;
  virtual void add(const Picture& picture) = 0;
  virtual void finish() = 0;
};

enum class ExportKind {
  image,      // one PNG or JPEG
  sequence,   // the same, with `%d` or `%06d` in the name for the tick
  animation,  // GIF
  video,      // any other format that ffmpeg writes
};

/// Returns the extension, in lower case and without its dot.
std::string get_file_format(const std::filesystem::path& path);

/// Classifies `path` by its name. Throws `std::invalid_argument` if it has no extension, or is a numbered
/// video.
ExportKind get_export_kind(const std::filesystem::path& path);

/// Creates an exporter that encodes PNG or JPEG files on up to 8 threads.
std::unique_ptr<Exporter> create_image_exporter(const ExportOptions& options);

/// Creates an exporter that runs the `ffmpeg` on the PATH. SIGPIPE must be ignored.
std::unique_ptr<Exporter> create_video_exporter(const ExportOptions& options);

/// Creates the image or video exporter, according to `options.path`.
inline std::unique_ptr<Exporter> create_exporter(const ExportOptions& options) {
  const ExportKind kind = get_export_kind(options.path);
  return kind == ExportKind::image || kind == ExportKind::sequence ? create_image_exporter(options)
                                                                   : create_video_exporter(options);
}

}  // namespace pond::media
