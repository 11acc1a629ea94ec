#include "scenes/scene.hpp"

#include <random>

#include <fmt/format.h>

#include "storage/log_reader.hpp"

namespace pond::testing {
namespace {

/// Uses the engine's raw output, because the standard does not specify the output of distributions.
class RandomCommandSource {
 public:
  RandomCommandSource(Size pond, std::uint64_t seed) : pond_(pond), engine_(seed) {}

  int next_int(int limit) { return static_cast<int>(engine_() % static_cast<std::uint64_t>(limit)); }

  Point next_cell() { return {next_int(pond_.width), next_int(pond_.height)}; }

  Command next_command() {
    const int kind = next_int(100);
    if (kind < 50) return command::Splash{next_stroke(), next_double(0.005, 1), next_radius()};
    if (kind < 68) return command::Island{next_stroke(), 1 + next_int(3), false};
    if (kind < 76) return command::Island{next_stroke(), next_radius(), true};
    if (kind < 80) return next_mask();
    if (kind < 85) return command::Rain{next_int(2) == 0, next_double(0.1, 600), next_double(0.1, 1)};
    if (kind < 90) return command::Damping{next_int(2) == 0 ? 0.999 : next_double(0.9, 0.999)};
    if (kind < 96) return command::Pause{next_int(3) == 0};
    if (kind < 98) return command::SetLook{static_cast<Look>(next_int(look_styles.size()))};
    return kind < 99 ? Command(command::Reset{}) : Command(command::Clear{});
  }

 private:
  double next_double(double min, double max) { return min + (max - min) * next_int(1000) / 1000; }
  int next_radius() { return 1 + next_int(next_int(8) == 0 ? 32 : 4); }

  Stroke next_stroke() {
    const Point end = next_cell();
    return {next_int(3) == 0 ? next_cell() : end, end};
  }

  command::Mask next_mask() {
    const Point corner = next_cell();
    const Rect area =
        intersect({corner.x, corner.y, 1 + next_int(12), 1 + next_int(12)}, Rect::from_size(pond_));
    command::Mask mask{area, {}};
    for (int remaining = area.width * area.height; remaining > 0;) {
      const int run = std::min(remaining, next_int(6));
      mask.runs.push_back(static_cast<std::uint32_t>(run));
      remaining -= run;
    }
    return mask;
  }

  Size pond_;
  std::mt19937_64 engine_;
};

Scene make_empty_scene(const std::string& kind, const PondConfig& config, Tick length) {
  return {fmt::format("{} {}x{}", kind, config.size.width, config.size.height), config,
          std::vector<std::vector<Command>>(static_cast<std::size_t>(length))};
}

}  // namespace

Scene Scene::copy_with_look(Look look) const {
  Scene copy = *this;
  copy.config.look = look;
  return copy;
}

Scene load_scene(const std::string& name) {
  LogReader reader(make_file_source(fmt::format("{}/{}.jsonl", POND_SCENES_DIR, name)), name);
  Scene scene{name, reader.get_config(), {}};
  while (const auto line = reader.read_line()) {
    scene.ticks.resize(static_cast<std::size_t>(line->tick) + 1);
    if (const auto* command = std::get_if<Command>(&line->entry)) scene.ticks.back().push_back(*command);
  }
  return scene;
}

Scene make_rain_scene(Size size, double drops_per_second, double damping, Tick length) {
  Scene scene = make_empty_scene("rain", {size, Look::paper}, length);
  scene.ticks.front() = {command::Damping{damping}, command::Rain{true, drops_per_second}};
  return scene;
}

Scene make_archipelago_scene() {
  Scene scene = make_rain_scene({480, 270}, 15, 0.994, 780);
  scene.name = "archipelago";
  RandomCommandSource source(scene.config.size, 1);
  for (int island = 0; island < 150; ++island) {
    const Point centre = source.next_cell();
    scene.ticks.front().emplace_back(command::Island{{centre, centre}, 1 + source.next_int(8)});
  }
  return scene;
}

Scene make_random_scene(Size size, std::uint64_t seed, Tick length) {
  RandomCommandSource source(size, seed);
  Scene scene =
      make_empty_scene("random", {size, static_cast<Look>(seed % look_styles.size()), seed}, length);
  for (std::vector<Command>& commands : scene.ticks) {
    while (source.next_int(4) == 0) commands.push_back(source.next_command());
  }
  return scene;
}

Pond run_scene(const Scene& scene) {
  Pond pond(scene.config);
  for (const std::vector<Command>& commands : scene.ticks) pond.run_tick(commands);
  return pond;
}

}  // namespace pond::testing
