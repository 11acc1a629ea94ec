// The web client's decoder under Node, compared with a client that simulates the pond in JavaScript.
#include <cstdio>
#include <fstream>

#include "bench/bench.hpp"
#include "codec/encoder.hpp"
#include "codec/key_frame.hpp"
#include "media/child_process.hpp"
#include "scenes/scene.hpp"
#include "support/project.hpp"

namespace pond::bench {
namespace {

/// Writes, for each frame, its 32-bit length, its bytes and the exact shade plane.
void save_frames(const testing::Scene& scene, const std::filesystem::path& path) {
  std::ofstream file(path, std::ios::binary);
  const auto save = [&](const auto& values) {
    const auto bytes = std::as_bytes(std::span(values));
    file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  };
  Pond pond(scene.config);
  const Rect viewport = Rect::from_size(pond.get_size());
  codec::Encoder encoder(pond, viewport);
  Picture exact;
  const auto save_tick = [&](const codec::Bytes& frame) {
    shade_picture(pond, viewport, exact);
    save(std::array{static_cast<std::uint32_t>(frame.size())});
    save(frame);
    save(exact.shade);
  };
  save_tick(codec::encode_key_frame(encoder.add_decoder(pond, codec::Quantization::fine).key));
  for (const auto& commands : scene.ticks) {
    const codec::EncodedTick encoded = encoder.encode_tick(pond, pond.run_tick(commands));
    check_condition(!encoded.restart_key_frame, "the scene needs only one key frame");
    if (encoded.delta) save_tick(*encoded.delta);
  }
  check_condition(file.flush().good(), "the frames are saved");
}

void run_page_script(const std::string& name, std::vector<std::string> arguments = {}) {
  std::fflush(stdout);
  arguments.insert(arguments.begin(),
                   {"node", "--test-reporter=dot", testing::get_project_path("tests/bench/" + name)});
  check_condition(media::ChildProcess(std::move(arguments)).wait(), name + " succeeds");
}

void time_decoding() {
  const testing::TempDirectory temp_directory;
  std::vector<std::string> files;
  for (const char* name : testing::measured_scenes) {
    for (const Look look : {Look::lagoon, Look::paper}) {
      files.push_back(temp_directory.get_path() / (name + ("." + std::to_string(files.size()))));
      save_frames(testing::load_scene(name).copy_with_look(look), files.back());
    }
  }
  run_page_script("decode.js", files);
}

const Section decode_section("decode", "web client decode time per frame", time_decoding);
const Section page_section("page", "time from navigation to the first frame, in Chromium",
                           [] { run_page_script("page-load.js"); });

}  // namespace
}  // namespace pond::bench
