#include "sim/pond_helpers.hpp"
#include "support/catch.hpp"

namespace pond::testing {
namespace {

TEST_CASE("rain falls at its rate", "[sim]") {
  const double rate = GENERATE(0.1, 1.0, 15.0, 59.5, 600.0);
  RainGenerator rain;
  int drops = 0;
  for (int tick = 0; tick < 100 * ticks_per_second; ++tick) drops += rain.take_drop_count(rate);
  CHECK(std::abs(drops - 100 * rate) <= 1);
}

TEST_CASE("drops are uniformly distributed over water cells only", "[sim]") {
  Pond pond = make_paused_pond({18, 18});
  run_tick_with(pond, {command::Island{make_point_stroke(6, 9), 4}});
  RainGenerator rain{.state = 7};
  Grid<int> hits(pond.get_size());
  const int water = 16 * 16 - count_islands(pond);
  for (int drop = 0; drop < 400 * water; ++drop) {
    const Point cell = rain.pick_drop_cell(pond.get_state().terrain).value();
    ++hits.at(cell.x, cell.y);
  }
  CHECK(count_cells(Rect::from_size(pond.get_size()), [&](int x, int y) {
          const bool is_water = pond.get_state().terrain.at(x, y) == CellType::water;
          return is_water ? std::abs(hits.at(x, y) - 400) > 80 : hits.at(x, y) != 0;
        }) == 0);
}

TEST_CASE("a drop is a splash of radius 2 at half power, at the position that SplitMix64 gives", "[sim]") {
  constexpr std::uint64_t first_number_from_seed_0 = 0xE220A8397B1DCDAF;
  const auto scale_to_interior = [](std::uint64_t bits, int side) {
    return 1 + static_cast<int>(bits * (side - 2) >> 32U);
  };
  const Stroke stroke = make_point_stroke(scale_to_interior(first_number_from_seed_0 >> 32U, 100),
                                          scale_to_interior(first_number_from_seed_0 & 0xFFFFFFFF, 60));

  Pond rained(PondConfig{{100, 60}, Look::paper, 0});
  Pond splashed = rained;
  run_tick_with(rained, {command::Rain{true, 60, 0.8}});
  run_tick_with(splashed, {command::Splash{stroke, 0.4, 2}});
  REQUIRE(count_nonzero_cells(rained) > 0);
  CHECK(count_cells({0, 0, 100, 60}, [&](int x, int y) {
          return get_height(rained, x, y) != get_height(splashed, x, y);
        }) == 0);
}

TEST_CASE("a rain command keeps the settings that it omits", "[sim]") {
  Pond pond(PondConfig{{16, 16}});
  run_tick_with(pond, {command::Rain{.rate = 40}, command::Rain{.power = 0.9}});
  CHECK(pond.is_at_rest());
  run_tick_with(pond, {command::Rain{.on = true}});
  CHECK_FALSE(pond.is_at_rest());
  CHECK(pond.get_settings() == PondSettings{.raining = true, .rain_rate = 40, .rain_power = 0.9});
}

TEST_CASE("rain on a pond that is all island does nothing", "[sim]") {
  Pond pond(PondConfig{{16, 16}});
  run_tick_with(pond, {command::Island{make_point_stroke(8, 8), 32}, command::Rain{true, 600}});
  CHECK_FALSE(pond.run_tick().has_changed_picture());
  CHECK(pond.is_still());
}

}  // namespace
}  // namespace pond::testing
