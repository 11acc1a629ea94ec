// Step + shade + encode, compared with baseline loops + JPEG.
#include <algorithm>

#include <fmt/format.h>
#include <hwy/targets.h>

#include "bench/baseline_pond.hpp"
#include "bench/bench.hpp"
#include "scenes/codec_harness.hpp"
#include "scenes/scene.hpp"

namespace pond::bench {
namespace {

using testing::Scene;

constexpr int default_run_count = 3;

/// Microseconds for one tick of one room.
struct TickTimes {
  double step = 0;
  double total = 0;
  double baseline = 0;
};

struct EncodedRoom {
  explicit EncodedRoom(const PondConfig& config)
      : pond(config), encoder(pond, Rect::from_size(config.size)) {}

  Pond pond;
  codec::Encoder encoder;
};

/// Checks that the codec and the baseline both reproduce the scene's last picture to within 1 level.
void check_pictures(const Scene& scene) {
  const Rect viewport = Rect::from_size(scene.config.size);
  Pond pond(scene.config);
  testing::CodecHarness harness(pond, viewport);
  for (const auto& commands : scene.ticks) harness.encode_tick(pond.run_tick(commands));
  check_condition(harness.get_max_error() <= 1, "decoded frames are within 1 level");
  if (scene.config.look != Look::paper) return;

  BaselinePond baseline(pond.get_state());
  baseline.step();
  const Command stop_rain = command::Rain{.on = false};
  pond.run_tick({&stop_rain, 1});
  Picture exact;
  shade_picture(pond, viewport, exact);
  Picture baseline_picture = exact;
  baseline_picture.shade = baseline.shade();
  check_condition(testing::get_max_difference(exact, baseline_picture) <= 1,
                  "the baseline gives the same picture");
}

/// Rooms are interleaved, as on a server. pond and the baseline alternate every `ticks_per_interval` ticks,
/// so that both see the same noise. The baseline starts each interval from pond's state, and applies no
/// commands.
TickTimes time_ticks(const Scene& scene, std::size_t room_count) {
  constexpr std::size_t first_tick = testing::first_measured_tick;
  constexpr std::size_t ticks_per_interval = 20;
  EncodedRoom warmed_up_room(scene.config);
  for (std::size_t tick = 0; tick < first_tick; ++tick) {
    warmed_up_room.encoder.encode_tick(warmed_up_room.pond, warmed_up_room.pond.run_tick(scene.ticks[tick]));
  }
  std::vector<EncodedRoom> rooms(room_count, warmed_up_room);

  TickTimes seconds;
  for (std::size_t start = first_tick; start < scene.ticks.size(); start += ticks_per_interval) {
    const auto ticks =
        std::span(scene.ticks).subspan(start, std::min(ticks_per_interval, scene.ticks.size() - start));
    const auto time_all = [&](auto& room_list, const auto& tick) {
      return measure_seconds([&] {
        for (const auto& commands : ticks) {
          for (auto& room : room_list) tick(room, commands);
        }
      });
    };
    std::vector<BaselinePond> baseline(room_count, BaselinePond(rooms.front().pond.get_state()));
    seconds.baseline += time_all(baseline, [](BaselinePond& room, const auto& /*commands*/) {
      room.step();
      room.shade();
      room.compress();
    });
    std::vector<Pond> ponds(room_count, rooms.front().pond);
    seconds.step += time_all(ponds, [](Pond& pond, const auto& commands) { pond.run_tick(commands); });
    seconds.total += time_all(rooms, [](EncodedRoom& room, const auto& commands) {
      const codec::EncodedTick encoded = room.encoder.encode_tick(room.pond, room.pond.run_tick(commands));
      check_condition(!encoded.restart_key_frame, "the scene needs only one key frame");
    });
  }
  const double scale = 1e6 / static_cast<double>(room_count * (scene.ticks.size() - first_tick));
  return {seconds.step * scale, seconds.total * scale, seconds.baseline * scale};
}

class TickTable : public Table {
 public:
  TickTable() : Table({"scene", "look", "step, us", "total, us", "baseline + JPEG, us", "speedup"}) {}

  /// Adds a row for the run with the median speedup.
  void measure(const Scene& scene, std::size_t room_count = 1, int run_count = default_run_count) {
    check_pictures(scene);
    std::vector<TickTimes> results(static_cast<std::size_t>(run_count));
    for (TickTimes& result : results) result = time_ticks(scene, room_count);
    std::sort(results.begin(), results.end(), [](const TickTimes& a, const TickTimes& b) {
      return a.baseline / a.total < b.baseline / b.total;
    });
    const auto [step, total, baseline] = results[results.size() / 2];
    add({scene.name, std::string(get_style(scene.config.look).name), fmt::format("{:.1f}", step),
         fmt::format("{:.1f}", total), fmt::format("{:.1f}", baseline),
         fmt::format("{:.1f}", baseline / total)});
  }
};

void time_scenes() {
  TickTable table;
  for (const Look look : {Look::paper, Look::lagoon, Look::retro}) {
    for (const char* name : testing::measured_scenes) {
      table.measure(testing::load_scene(name).copy_with_look(look));
    }
  }
  table.print();
}

void time_scenes_on_avx2() {
  if ((hwy::SupportedTargets() & HWY_AVX2) == 0) return fmt::print("This CPU does not support AVX2.\n\n");
  hwy::SetSupportedTargetsForTest(HWY_AVX2);
  TickTable table;
  for (const Look look : {Look::paper, Look::lagoon}) {
    for (const char* name : testing::measured_scenes) {
      table.measure(testing::load_scene(name).copy_with_look(look));
    }
  }
  table.print();
  hwy::SetSupportedTargetsForTest(0);
}

/// A lower bound on the tick time per closed-loop room, set by memory bandwidth: four planes are read, and
/// two are written.
double measure_streaming_microseconds(Size size, std::size_t room_count) {
  std::vector<std::vector<float>> planes(4 * room_count, std::vector<float>(size.get_area(), 1));
  const auto stream_all = [&] {
    for (std::size_t i = 0; i < planes.size(); i += 2) subtract(planes[i], planes[i + 1]);
  };
  return 1e6 * measure_median(9, [&] { return measure_seconds(stream_all); }) /
         static_cast<double>(room_count);
}

void time_many_rooms() {
  constexpr std::size_t room_count = 128;
  TickTable table;
  for (const Look look : {Look::paper, Look::lagoon}) {
    for (const char* name : {"rain", "islands", "party", "maze"}) {
      Scene scene = testing::load_scene(name).copy_with_look(look);
      scene.ticks.resize(testing::first_measured_tick + 20);
      table.measure(scene, room_count, 1);
    }
  }
  table.print();
  fmt::print("Memory bandwidth bound for a room's four planes: {:.1f} us.\n\n",
             measure_streaming_microseconds(PondConfig{}.size, room_count));
}

void time_sizes() {
  TickTable table;
  for (const Size size : {Size{16, 16}, {101, 67}, {200, 200}, {963, 541}, {1920, 1080}, {3840, 2160}}) {
    const double drops_per_second = std::clamp(static_cast<double>(size.get_area()) / 8640, 2.0, 600.0);
    const bool is_large = size.width > 500;
    table.measure(testing::make_rain_scene(size, drops_per_second, 0.982, is_large ? 220 : 780), 1,
                  is_large ? 1 : default_run_count);
  }
  Scene low_damping_scene = testing::make_rain_scene({480, 270}, 15, 0.999, 780);
  low_damping_scene.name += ", damping 0.999";
  table.measure(low_damping_scene);
  Scene fading = testing::load_scene("party");
  fading.name += ", fading";
  std::fill(fading.ticks.begin() + testing::first_measured_tick, fading.ticks.end(), std::vector<Command>{});
  table.measure(fading);
  table.measure(testing::make_archipelago_scene());
  table.measure(testing::make_archipelago_scene().copy_with_look(Look::lagoon));
  table.print();
}

const Section tick_section("tick", "step + shade + encode, one room", time_scenes);
const Section avx2_section("tick-avx2", "step + shade + encode, limited to AVX2", time_scenes_on_avx2);
const Section rooms_section("tick-rooms", "step + shade + encode, per room of 128", time_many_rooms);
const Section sizes_section("tick-sizes", "step + shade + encode, for other sizes and dampings", time_sizes);

}  // namespace
}  // namespace pond::bench
