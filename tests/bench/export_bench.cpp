// Export at 1920x1080, compared with piping 480x270 frames to ffmpeg with its default settings.
#include <fmt/format.h>

#include "bench/bench.hpp"
#include "media/child_process.hpp"
#include "media/exporter.hpp"
#include "media/image.hpp"
#include "scenes/scene.hpp"
#include "support/project.hpp"

namespace pond::bench {
namespace {

constexpr int export_frame_count = 120;

std::vector<Picture> render_pictures(const testing::Scene& scene) {
  Pond pond(scene.config);
  std::vector<Picture> pictures;
  for (Tick tick = 0; std::ssize(pictures) < export_frame_count; ++tick) {
    pond.run_tick(scene.ticks[tick]);
    if (tick >= testing::first_measured_tick) {
      shade_picture(pond, Rect::from_size(pond.get_size()), pictures.emplace_back());
    }
  }
  return pictures;
}

void export_with_pond(const std::vector<Picture>& pictures, const std::filesystem::path& path) {
  const auto output = media::create_exporter({path, {1920, 1080}});
  for (const Picture& picture : pictures) output->add(picture);
  output->finish();
}

void export_with_ffmpeg(const std::vector<Picture>& pictures, const std::filesystem::path& path) {
  const std::string pixel_format = path.extension() == ".mp4"   ? "yuv420p"
                                   : path.extension() == ".jpg" ? "yuvj420p"
                                                                : "rgb24";
  std::vector<std::string> arguments = {
      "ffmpeg",   "-v",        "error", "-f",      "rawvideo",
      "-pix_fmt", "rgb24",     "-s",    "480x270", "-r",
      "60",       "-i",        "-",     "-vf",     "scale=1920:1080:flags=bilinear",
      "-pix_fmt", pixel_format};
  if (path.extension() == ".jpg") arguments.insert(arguments.end(), {"-q:v", "2"});  // about our quality
  arguments.push_back(path);
  media::ChildProcess ffmpeg(arguments);
  for (const Picture& picture : pictures) {
    check_condition(ffmpeg.write(media::colorize(picture, {480, 270}).rgb), "ffmpeg reads");
  }
  check_condition(ffmpeg.wait(), "ffmpeg succeeds");
}

bool can_decode_last_frame(const std::filesystem::path& path) {
  const testing::TempDirectory directory;
  const std::filesystem::path last = directory.get_path() / "last.png";
  std::vector<std::string> arguments = {"ffmpeg", "-v", "error", "-xerror"};
  if (path.stem() == "%d") arguments.insert(arguments.end(), {"-start_number_range", "1000"});
  const std::string last_frame_filter = fmt::format("select=eq(n\\,{})", export_frame_count - 1);
  arguments.insert(arguments.end(), {"-i", path, "-vf", last_frame_filter, "-frames:v", "1", last});
  return media::ChildProcess(arguments).wait() && std::filesystem::exists(last);
}

void time_exports() {
  const auto pictures = render_pictures(testing::load_scene("party").copy_with_look(Look::lagoon));
  Table table({"party, 1920x1080", "frames per second", "KB per frame", "ffmpeg alone: frames per second",
               "KB per frame"});
  for (const char* name : {"%d.png", "%d.jpg", "video.mp4"}) {
    Table::Row row{name};
    for (const auto write : {export_with_pond, export_with_ffmpeg}) {
      const testing::TempDirectory directory;
      const double seconds = measure_seconds([&] { write(pictures, directory.get_path() / name); });
      check_condition(can_decode_last_frame(directory.get_path() / name), "the export is complete");
      std::uintmax_t bytes = 0;
      for (const auto& file : std::filesystem::directory_iterator(directory.get_path())) {
        bytes += file.file_size();
      }
      row.push_back(fmt::format("{:.0f}", export_frame_count / seconds));
      row.push_back(std::to_string(bytes / export_frame_count / 1000));
    }
    table.add(row);
  }
  table.print();
}

const Section export_section("export", "image and video export", time_exports);

}  // namespace
}  // namespace pond::bench
