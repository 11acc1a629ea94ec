#include <functional>
#include <random>

#include "scenes/codec_harness.hpp"
#include "scenes/scene.hpp"
#include "sim/pond_helpers.hpp"
#include "support/catch.hpp"

namespace pond::testing {
namespace {

/// Encodes `scene` for one decoder from tick 0, and adds a decoder every `join_interval` ticks.
void check_error_bound(const Scene& scene, Rect rect, Tick join_interval) {
  INFO(scene.name << " in " << get_style(scene.config.look).name << ", seed " << scene.config.seed << ", "
                  << rect.width << "x" << rect.height << " at " << rect.x << "," << rect.y);
  Pond pond(scene.config);
  CodecHarness harness(pond, rect);
  for (const auto& commands : scene.ticks) {
    harness.encode_tick(pond.run_tick(commands));
    if (pond.get_next_tick() % join_interval == 0) harness.add_decoder();
  }
  CHECK(harness.get_max_error() <= 1);
  CHECK(harness.get_max_late_error() <= 2);
}

Look generate_look() {
  return GENERATE(Look::lagoon, Look::paper, Look::retro);
}

TEST_CASE("the error bound holds through pauses, resets, dampings and island edits", "[codec]") {
  const Scene scene = load_scene("edges").copy_with_look(generate_look());
  for (const Rect rect :
       {Rect::from_size(scene.config.size), {0, 0, 70, 50}, {120, 60, 83, 57}, {50, 30, 64, 48}}) {
    check_error_bound(scene, rect, 50);
  }
}

TEST_CASE("the error bound holds for any commands, sizes and rectangles", "[codec]") {
  for (int seed = 0; seed < 36; ++seed) {
    const Size size{16 + seed * 7 % 67, 16 + seed * 5 % 31};
    const Scene scene = make_random_scene(size, static_cast<std::uint64_t>(seed), 400);
    const int x = seed % size.width;
    const int y = seed * 3 % size.height;
    for (const Rect rect : {Rect::from_size(size),
                            Rect::from_corners(x, y, size.width, size.height),
                            {0, 0, x + 1, y + 1},
                            {size.width - 1, 0, 1, size.height},
                            {0, y, size.width, 1}}) {
      check_error_bound(scene, rect, 97);
    }
  }
}

TEST_CASE("the error bound holds under repeated maximum splashes at damping 0.999", "[codec]") {
  // A continuous splash keeps the height at its limit. A periodic one excites resonances.
  const int period = GENERATE(1, 2, 60);
  Scene scene{"maximum splashes", {{90, 61}, generate_look()}, std::vector<std::vector<Command>>(2400)};
  scene.ticks[0] = {command::Damping{0.999}, command::Island{{{60, 10}, {70, 40}}}};
  for (int tick = 1; tick < 1200; ++tick) {
    if (2 * (tick % period) >= period) continue;
    scene.ticks[tick].assign(4, command::Splash{make_point_stroke(30, 30), 1, tick < 600 ? 32 : 2});
  }
  check_error_bound(scene, Rect::from_size(scene.config.size), 700);
  check_error_bound(scene, {40, 0, 50, 33}, 700);
}

TEST_CASE("the error bound holds for heights of 1e8, above the shade limit of frames", "[codec]") {
  PondState state(PondConfig{{40, 30}, generate_look()});
  state.current.at(20, 15) = 1e8F;
  state.previous.at(1, 9) = -1e8F;
  Pond pond(state);
  CodecHarness harness(pond, Rect::from_size(pond.get_size()));
  while (!pond.is_still()) harness.encode_tick(pond.run_tick());
  CHECK(harness.get_max_error() <= 1);
}

TEST_CASE("a late decoder's error does not grow at damping 0.999", "[codec]") {
  Scene scene = make_rain_scene({120, 80}, 4, 0.999, 3000).copy_with_look(generate_look());
  scene.ticks[1] = {command::Island{{{10, 70}, {100, 5}}, 1}, command::Island{make_point_stroke(90, 60), 6}};
  check_error_bound(scene, Rect::from_size(scene.config.size), 600);
}

TEST_CASE("a late decoder's error does not focus in symmetrical water, and decays to 1 level", "[codec]") {
  const command::Splash splash = GENERATE(command::Splash{make_point_stroke(80, 80)},
                                          command::Splash{make_point_stroke(80, 80), 0.01, 32},
                                          command::Splash{{{40, 0}, {40, 160}}, 0.02, 32});
  Pond pond(PondConfig{{161, 161}, GENERATE(Look::lagoon, Look::paper)});
  CodecHarness harness(pond, Rect::from_size(pond.get_size()));
  harness.encode_tick(run_tick_with(pond, {command::Damping{0.999}, splash}));
  while (pond.get_next_tick() < 500) {
    harness.encode_tick(pond.run_tick());
    if (pond.get_next_tick() % 20 == 0 && pond.get_next_tick() < 250) harness.add_decoder();
  }
  CHECK(harness.get_max_late_error() <= 2);

  harness.encode_tick(run_tick_with(pond, {command::Damping{0.98}, command::Rain{true}}));
  while (pond.get_next_tick() < 600) harness.encode_tick(pond.run_tick());
  harness.reset_errors();
  while (pond.get_next_tick() < 700) harness.encode_tick(pond.run_tick());
  CHECK(harness.get_max_late_error() <= 1);
}

TEST_CASE("rounding error does not accumulate when every cell is splashed in every tick", "[codec]") {
  Scene scene{"continuous splashes", {{24, 24}, GENERATE(Look::lagoon, Look::paper)}, {}};
  scene.ticks.assign(3000, {command::Splash{make_point_stroke(9, 12), 0.005, 32}});
  scene.ticks[0] = {command::Damping{0.999}};
  scene.ticks[2000] = {command::Pause{true}};
  check_error_bound(scene, Rect::from_size(scene.config.size), 700);
}

TEST_CASE("commands that amplify waves keep the error bound, with at most 8 restarts in 4000 ticks",
          "[codec]") {
  std::mt19937 random(1);
  const auto toggle_island = [&](Tick /*tick*/) -> std::vector<Command> {
    const Stroke stroke = make_point_stroke(static_cast<int>(random() % 96), static_cast<int>(random() % 64));
    return {command::Island{stroke}, command::Island{stroke, 2, true}};
  };
  const auto alternate_damping = [](Tick period) {
    return [=](Tick tick) -> std::vector<Command> {
      return {command::Damping{tick % period < 5 ? 0.9 : 0.999}};
    };
  };
  const auto splash_and_reset = [](Tick tick) -> std::vector<Command> {
    return {tick % 32 == 0 ? Command(command::Reset{}) : command::Splash{make_point_stroke(30, 30), 1, 32}};
  };
  const std::array<std::function<std::vector<Command>(Tick)>, 4> amplifiers = {
      toggle_island, alternate_damping(45), alternate_damping(11), splash_and_reset};
  const std::size_t amplifier_index = GENERATE(0, 1, 2, 3);
  CAPTURE(amplifier_index);

  Pond pond(PondConfig{{96, 64}, GENERATE(Look::lagoon, Look::paper)});
  CodecHarness harness(pond, Rect::from_size(pond.get_size()));
  harness.encode_tick(run_tick_with(pond, {command::Damping{0.999}, command::Rain{true, 30}}));
  while (pond.get_next_tick() < 4000) {
    harness.encode_tick(pond.run_tick(amplifiers.at(amplifier_index)(pond.get_next_tick())));
    if (pond.get_next_tick() % 1300 == 0) harness.add_decoder();
  }
  CHECK(harness.get_max_error() <= 1);
  CHECK(harness.get_max_late_error() <= 2);
  CHECK(harness.get_restart_count() <= 8);  // 1 per late decoder, 1 initially, and 2 per 30 s
}

TEST_CASE("adding and erasing islands on moving water needs no key frame", "[codec]") {
  Pond pond(PondConfig{{90, 60}, generate_look()});
  CodecHarness harness(pond, Rect::from_size(pond.get_size()));
  const auto apply_and_run = [&](const std::vector<Command>& commands) {
    harness.encode_tick(pond.run_tick(commands));
    for (int tick = 0; tick < 40; ++tick) harness.encode_tick(pond.run_tick());
  };
  const Stroke stroke{{1, 20}, {60, 45}};
  apply_and_run({command::Damping{0.99}, command::Rain{true, 120}});
  apply_and_run({command::Island{stroke}, command::Island{stroke, 2, true}});
  apply_and_run({command::Splash{stroke}, command::Island{stroke}, command::Splash{stroke, 0.3, 5}});
  apply_and_run({command::Island{stroke, 2, true}, command::Splash{stroke}});
  CHECK(harness.get_restart_count() == 0);
  apply_and_run(std::vector<Command>(
      20, command::Splash{stroke, 0.005, 32}));  // exceeds the list limit of `CellChanges`
  CHECK(harness.get_max_error() <= 1);
}

TEST_CASE("the first island after a change to paper keeps the error within 1 level", "[codec]") {
  Pond pond = run_scene(make_rain_scene({200, 200}, 120, 0.999, 100).copy_with_look(Look::lagoon));
  CodecHarness harness(pond, Rect::from_size(pond.get_size()));
  harness.encode_tick(run_tick_with(pond, {command::SetLook{Look::paper}}));
  for (int x = 10; x < 200; x += 10) {
    harness.encode_tick(run_tick_with(pond, {command::Island{{{x, 20}, {x, 180}}, 1}}));
  }
  for (int tick = 0; tick < 300; ++tick) harness.encode_tick(pond.run_tick());
  CHECK(harness.get_max_error() <= 1);
}

TEST_CASE("heights above the open-loop limit cause one restart, and another after they decay", "[codec]") {
  Pond pond(PondConfig{{90, 60}});
  CodecHarness harness(pond, Rect::from_size(pond.get_size()));
  harness.encode_tick(run_tick_with(pond, {command::Damping{0.999}, command::Rain{true}}));
  for (int tick = 0; tick < 200; ++tick) {
    harness.encode_tick(run_tick_with(pond, {command::Splash{make_point_stroke(30, 30), 1, 32}}));
  }
  CHECK(harness.get_restart_count() == 1);
  harness.encode_tick(run_tick_with(pond, {command::Damping{0.98}}));
  for (int tick = 0; tick < 2000; ++tick) harness.encode_tick(pond.run_tick());
  CHECK(harness.get_restart_count() == 2);
  CHECK(harness.get_max_error() <= 1);
}

TEST_CASE("a rainy pond's key frame is under 120 KB", "[codec]") {
  const Scene scene = load_scene("rain").copy_with_look(GENERATE(Look::lagoon, Look::paper));
  const Pond pond = run_scene(scene);
  CHECK(CodecHarness(pond, Rect::from_size(pond.get_size())).add_decoder() < 120'000);
}

TEST_CASE("an encoder that starts on moving water keeps its initial decoders within 1 level", "[codec]") {
  Pond pond = run_scene(make_rain_scene({80, 50}, 30, 0.999, 200).copy_with_look(generate_look()));
  CodecHarness harness(pond, {10, 0, 70, 40});
  harness.add_decoder();
  for (int tick = 0; tick < 300; ++tick) harness.encode_tick(pond.run_tick());
  CHECK(harness.get_max_late_error() <= 1);
}

TEST_CASE("a look change restarts the stream, and the other commands of the edges scene do not", "[codec]") {
  const Scene scene = load_scene("edges");
  Pond pond(scene.config);
  CodecHarness harness(pond, Rect::from_size(pond.get_size()));
  for (const auto& commands : scene.ticks) {
    harness.encode_tick(pond.run_tick(commands));
    if (pond.get_next_tick() == 20) harness.add_decoder();
  }
  CHECK(harness.get_restart_count() == 0);
  harness.encode_tick(run_tick_with(pond, {command::SetLook{Look::retro}}));
  CHECK(harness.get_restart_count() == 1);
}

TEST_CASE("corrections decay with the waves, and frames stop when the water is still", "[codec]") {
  constexpr std::size_t empty_delta_bytes = 11;
  Pond pond(PondConfig{{120, 80}, generate_look()});
  CodecHarness harness(pond, GENERATE(Rect{0, 0, 120, 80}, Rect{30, 20, 60, 40}));
  harness.encode_tick(run_tick_with(
      pond, {command::Island{{{40, 10}, {80, 70}}}, command::Splash{make_point_stroke(30, 40), 1}}));
  std::vector<std::size_t> sizes;
  while (!pond.is_still()) sizes.push_back(harness.encode_tick(pond.run_tick()));
  CHECK(*std::max_element(sizes.end() - 30, sizes.end()) <= empty_delta_bytes);
  CHECK(sizes.back() > 0);
  CHECK(harness.encode_tick(pond.run_tick()) == 0);
  CHECK(harness.add_decoder() < 200);
  CHECK(harness.get_max_error() <= 1);
}

TEST_CASE("a paused pond sends a frame only when its picture changes", "[codec]") {
  Pond pond(PondConfig{{40, 40}});
  CodecHarness harness(pond, Rect::from_size(pond.get_size()));
  harness.encode_tick(run_tick_with(pond, {command::Splash{make_point_stroke(20, 20)}}));
  CHECK(harness.encode_tick(run_tick_with(pond, {command::Pause{true}, command::Damping{0.9}})) == 0);
  CHECK(harness.encode_tick(run_tick_with(pond, {command::Splash{make_point_stroke(10, 10)}})) > 0);
  CHECK(harness.encode_tick(pond.run_tick()) == 0);
  CHECK(harness.get_max_error() <= 1);
}

TEST_CASE("the measured scenes keep the error bound within their byte budgets", "[codec]") {
  struct Budget {
    const char* scene;
    std::size_t bytes_per_frame;
  };
  const auto [name, budget] = GENERATE(Budget{"tap", 13}, Budget{"rain", 22}, Budget{"islands", 160},
                                       Budget{"party", 620}, Budget{"maze", 1244});
  INFO(name);
  const Scene scene = load_scene(name);
  Pond pond(scene.config);
  CodecHarness harness(pond, Rect::from_size(pond.get_size()));
  std::size_t total = 0;
  for (const auto& commands : scene.ticks) {
    const std::size_t bytes = harness.encode_tick(pond.run_tick(commands));
    if (pond.get_last_tick() >= first_measured_tick) total += bytes;
  }
  CHECK(total <= budget * (scene.ticks.size() - first_measured_tick));
  CHECK(harness.get_max_error() <= 1);
}

}  // namespace
}  // namespace pond::testing
