// The simulation step, compared with baseline loops in JavaScript and C++.
#include <cmath>
#include <fstream>

#include <fmt/format.h>

#include "bench/baseline_pond.hpp"
#include "bench/bench.hpp"
#include "media/child_process.hpp"
#include "scenes/scene.hpp"
#include "support/project.hpp"

namespace pond::bench {
namespace {

constexpr int steps_per_run = 200;

template <class T>
void send_grid(const media::ChildProcess& process, const Grid<T>& grid) {
  for (int y = 0; y < grid.get_size().height; ++y) {
    const std::span row(reinterpret_cast<const std::uint8_t*>(grid.get_row(y)),
                        grid.get_row_span(y).size_bytes());
    check_condition(process.write(row), "node reads the planes");
  }
}

double measure_javascript_step(Pond pond) {
  const testing::TempDirectory temp_directory;
  const std::string result_path = temp_directory.get_path() / "result";
  const auto [width, height] = pond.get_size();
  media::ChildProcess node({"node", testing::get_project_path("tests/bench/baseline-step.js"),
                            std::to_string(width), std::to_string(height), std::to_string(steps_per_run),
                            result_path});
  send_grid(node, pond.get_state().current);
  send_grid(node, pond.get_state().previous);
  send_grid(node, pond.get_state().terrain);
  check_condition(node.wait(), "node succeeds");

  std::ifstream result(result_path, std::ios::binary);
  const auto read_float = [&] {
    float value = NAN;
    result.read(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  };
  const double seconds = read_float();
  for (int step = 0; step < steps_per_run; ++step) pond.run_tick();
  for (int y = 0; y < height; ++y) {
    for (const float pond_value : pond.get_state().current.get_row_span(y)) {
      check_condition(std::abs(read_float() - pond_value) < 0.01F, "JavaScript gives the same heights");
    }
  }
  return seconds;
}

/// Returns the median seconds per step. Each run starts from a copy of `start`.
template <class AnyPond, class Step>
double measure_step(const AnyPond& start, Step step) {
  return measure_median(9, [&] {
    AnyPond pond = start;
    const double seconds = measure_seconds([&] {
      for (int i = 0; i < steps_per_run; ++i) step(pond);
    });
    return seconds / steps_per_run;
  });
}

void time_steps() {
  Table table(
      {"scene", "pond, us", "baseline C++, us", "baseline JavaScript, us", "speedup over JavaScript"});
  for (const char* name : {"rain", "islands", "maze"}) {
    const Pond start = testing::run_scene(testing::load_scene(name));
    const double javascript = measure_javascript_step(start);
    const double pond_value = measure_step(start, [](Pond& pond) { pond.run_tick(); });
    const double baseline =
        measure_step(BaselinePond(start.get_state()), [](BaselinePond& pond) { pond.step(); });
    table.add({name, fmt::format("{:.1f}", 1e6 * pond_value), fmt::format("{:.1f}", 1e6 * baseline),
               fmt::format("{:.0f}", 1e6 * javascript), fmt::format("{:.0f}", javascript / pond_value)});
  }
  table.print();
}

const Section step_section("step", "simulation step", time_steps);

}  // namespace
}  // namespace pond::bench
