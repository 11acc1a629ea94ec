// Frame sizes, compared with x264.
#include <fstream>
#include <numeric>

#include <fmt/format.h>

#include "bench/bench.hpp"
#include "codec/key_frame.hpp"
#include "media/child_process.hpp"
#include "scenes/codec_harness.hpp"
#include "scenes/scene.hpp"
#include "support/project.hpp"

namespace pond::bench {
namespace {

using testing::Scene;

double compute_measured_mean(const std::vector<double>& per_tick) {
  const auto measured = std::span(per_tick).subspan(testing::first_measured_tick);
  return std::accumulate(measured.begin(), measured.end(), 0.0) / static_cast<double>(measured.size());
}

double measure_pond_bytes(const Scene& scene) {
  Pond pond(scene.config);
  testing::CodecHarness harness(pond, Rect::from_size(pond.get_size()));
  std::vector<double> sizes;
  for (const auto& commands : scene.ticks) {
    sizes.push_back(static_cast<double>(harness.encode_tick(pond.run_tick(commands))));
  }
  check_condition(harness.get_max_error() <= 1, "decoded frames are within 1 level");
  return compute_measured_mean(sizes);
}

double measure_x264_bytes(const Scene& scene) {
  const testing::TempDirectory temp_directory;
  const std::string packet_list_path = temp_directory.get_path() / "packets";
  const auto [width, height] = scene.config.size;
  // clang-format off
  media::ChildProcess ffmpeg({"ffmpeg", "-v", "error",
      "-f", "rawvideo", "-pix_fmt", "gray", "-s", fmt::format("{}x{}", width, height), "-r", "60", "-i", "-",
      "-c:v", "libx264", "-crf", "23", "-preset", "veryfast", "-tune", "zerolatency", "-g", "600",
      "-threads", "1", "-f", "framecrc", packet_list_path});
  // clang-format on
  Pond pond(scene.config);
  Picture picture;
  for (const auto& commands : scene.ticks) {
    pond.run_tick(commands);
    shade_picture(pond, Rect::from_size(pond.get_size()), picture);
    check_condition(ffmpeg.write(picture.shade), "ffmpeg reads a frame");
  }
  check_condition(ffmpeg.wait(), "ffmpeg succeeds");

  std::vector<double> sizes;
  std::ifstream packets(packet_list_path);
  for (std::string line; std::getline(packets, line);) {  // ..., size, checksum
    if (!line.starts_with('#')) {
      sizes.push_back(std::stod(line.substr(line.rfind(',', line.find(", 0x") - 1) + 1)));
    }
  }
  check_condition(sizes.size() == scene.ticks.size(), "x264 outputs one packet per frame");
  return compute_measured_mean(sizes);
}

void count_bytes() {
  std::vector<Scene> scenes;
  scenes.reserve(testing::measured_scenes.size());
  for (const char* name : testing::measured_scenes) scenes.push_back(testing::load_scene(name));
  scenes.push_back(testing::make_rain_scene({480, 270}, 120, 0.994, 780));
  scenes.back().name = "storm";
  scenes.push_back(testing::make_archipelago_scene());

  Table table({"scene", "look", "pond, bytes", "x264 crf 23, bytes", "size ratio"});
  for (const Look look : {Look::lagoon, Look::paper, Look::retro}) {
    for (const Scene& scene : scenes) {
      const double pond_value = measure_pond_bytes(scene.copy_with_look(look));
      const double x264_value = measure_x264_bytes(scene.copy_with_look(look));
      table.add({scene.name, std::string(get_style(look).name), fmt::format("{:.0f}", pond_value),
                 fmt::format("{:.0f}", x264_value), fmt::format("{:.1f}", x264_value / pond_value)});
    }
  }
  table.print();
}

void measure_key_frames() {
  Table table({"480x270 room", "look", "key frame, KB", "encode, ms", "decode, ms"});
  Scene low_damping_scene = testing::make_rain_scene({480, 270}, 15, 0.994, 780);
  low_damping_scene.name = "rain, damping 0.994";
  for (const Scene& scene : {testing::load_scene("rain"), low_damping_scene, testing::load_scene("party")}) {
    for (const Look look : {Look::lagoon, Look::paper, Look::retro}) {
      Pond pond(scene.copy_with_look(look).config);
      codec::Encoder encoder(pond, Rect::from_size(pond.get_size()));
      for (const auto& commands : scene.ticks) encoder.encode_tick(pond, pond.run_tick(commands));
      const codec::KeyFrameState state = encoder.add_decoder(pond, codec::Quantization::coarse).key;
      codec::Bytes key;
      codec::Decoder decoder;
      const double encode_seconds =
          measure_median(9, [&] { return measure_seconds([&] { key = codec::encode_key_frame(state); }); });
      const double decode_seconds =
          measure_median(9, [&] { return measure_seconds([&] { testing::decode_message(decoder, key); }); });
      Picture exact;
      shade_picture(pond, Rect::from_size(pond.get_size()), exact);
      check_condition(testing::get_max_difference(decoder.get_picture(), exact) <= 2,
                      "the key frame is within 2 levels");
      table.add({scene.name, std::string(get_style(look).name), fmt::format("{}", key.size() / 1000),
                 fmt::format("{:.1f}", 1000 * encode_seconds), fmt::format("{:.1f}", 1000 * decode_seconds)});
    }
  }
  table.print();
}

const Section bytes_section("bytes", "mean bytes per frame, compared with x264", count_bytes);
const Section keys_section("keys", "key frames", measure_key_frames);

}  // namespace
}  // namespace pond::bench
