#include "sim/brush.hpp"
#include "sim/picture.hpp"
#include "sim/pond_helpers.hpp"
#include "support/catch.hpp"

namespace pond::testing {
namespace {

using command::Island;
using command::Splash;

TEST_CASE("a splash adds a cone", "[sim]") {
  Pond pond = make_paused_pond({32, 32});
  const TickResult result = run_tick_with(pond, {Splash{make_point_stroke(10, 12), 0.5, 5}});
  CHECK(result.heights_changed);
  CHECK(get_height(pond, 10, 12) == 500);
  CHECK(get_height(pond, 12, 12) == 300);
  CHECK(get_height(pond, 10, 8) == 100);
  CHECK(get_height(pond, 13, 16) == 0);
  CHECK(count_nonzero_cells(pond) == 69);

  run_tick_with(pond, {Splash{make_point_stroke(10, 12), 0.25, 5}});
  CHECK(get_height(pond, 10, 12) == 750);
}

TEST_CASE("a splash raises no cell above 10,000 and lowers none", "[sim]") {
  PondState state(PondConfig{{16, 16}});
  state.settings.paused = true;
  state.current.at(8, 8) = 9500;
  state.current.at(9, 8) = 12'000;
  Pond pond(state);
  run_tick_with(pond, {Splash{make_point_stroke(8, 8), 1, 4}});
  CHECK(get_height(pond, 8, 8) == 10'000);
  CHECK(get_height(pond, 9, 8) == 12'000);
  CHECK(get_height(pond, 7, 8) == 750);
}

TEST_CASE("a stroke has the peak height of a point splash along its whole length", "[sim]") {
  Pond pond = make_paused_pond({64, 64});
  run_tick_with(pond, {Splash{{{5, 5}, {55, 55}}}});
  for (int along = 5; along <= 55; ++along) CHECK(get_height(pond, along, along) == 300);
}

TEST_CASE("a brush visits exactly the cells within its radius", "[sim]") {
  const Size size{50, 40};
  const int radius = GENERATE(1, 2, 7, 32);
  for (const Point from : {Point{0, 0}, {49, 1}, {25, 20}, {3, 39}}) {
    for (const Point to : {Point{25, 20}, {49, 39}, {0, 2}, {26, 0}, {48, 21}}) {
      const Stroke stroke{from, to};
      int visited = 0;
      for_each_brush_cell(stroke, radius, size, [&](Point /*cell*/, double /*distance*/) { ++visited; });
      CHECK(visited == count_cells(get_interior(size), [&](int x, int y) {
              return compute_squared_distance(stroke, {x, y}) <= radius * radius;
            }));
    }
  }
}

TEST_CASE("brushes skip the border, and splashes skip islands", "[sim]") {
  Pond pond = make_paused_pond({16, 16});
  run_tick_with(pond, {Island{make_point_stroke(0, 0), 2}, Splash{make_point_stroke(15, 15), 1, 32}});
  CHECK(count_islands(pond) == 1);
  CHECK(count_nonzero_cells(pond) == 14 * 14 - 1);
}

TEST_CASE("an island zeroes its cells, and erasing it restores water", "[sim]") {
  Pond pond(PondConfig{{32, 32}});
  run_tick_with(pond, {Splash{make_point_stroke(16, 16), 1, 8}});
  const TickResult result = run_tick_with(pond, {command::Pause{true}, Island{make_point_stroke(16, 16), 2}});
  CHECK(count_islands(pond) == 13);
  CHECK(result.terrain_changed == Rect{14, 14, 5, 5});
  CHECK(count_nonzero_cells(pond, {15, 15, 3, 3}) == 0);
  CHECK_FALSE(run_tick_with(pond, {Island{make_point_stroke(16, 16), 2}}).has_changed_picture());

  const int moving = count_nonzero_cells(pond);
  run_tick_with(pond, {Island{make_point_stroke(16, 16), 9, true}});
  CHECK(count_islands(pond) == 0);
  CHECK(count_nonzero_cells(pond) == moving);
  run_tick_with(pond, {command::Pause{false}});
  run_ticks(pond, 2);
  CHECK(get_height(pond, 16, 16) != 0);
}

TEST_CASE("a mask sets its rectangle's islands, and no others", "[sim]") {
  Pond pond = make_paused_pond({16, 16});
  run_tick_with(pond, {Island{make_point_stroke(2, 5), 1}, Island{make_point_stroke(12, 12), 1}});
  run_tick_with(pond, {command::Mask{{0, 4, 4, 3}, {0, 2, 5, 3, 2}}});
  CHECK(is_island(pond, 1, 4));
  CHECK(is_island(pond, 3, 5));
  CHECK(is_island(pond, 1, 6));
  CHECK(pond.get_state().terrain.at(0, 4) == CellType::border);
  CHECK(count_islands(pond) == 3 + 5);
}

TEST_CASE("reset keeps islands, and clear does not", "[sim]") {
  Pond pond(PondConfig{{32, 32}});
  run_tick_with(
      pond, {command::Damping{0.95}, Island{make_point_stroke(5, 5), 1}, Splash{make_point_stroke(16, 16)}});
  const bool clear = GENERATE(false, true);
  CHECK(run_tick_with(pond, {clear ? Command(command::Clear{}) : Command(command::Reset{})}).heights_reset);
  CHECK(pond.is_still());
  CHECK(count_nonzero_cells(pond) == 0);
  CHECK(count_islands(pond) == (clear ? 0 : 5));
  CHECK(pond.get_settings().damping == 0.95);
}

TEST_CASE("commands apply in order", "[sim]") {
  Pond pond(PondConfig{{32, 32}});
  run_tick_with(pond, {Splash{make_point_stroke(16, 16)}, command::Reset{}});
  CHECK(pond.is_still());
  run_tick_with(pond, {command::Reset{}, Splash{make_point_stroke(16, 16)}});
  CHECK(count_nonzero_cells(pond) > 0);
}

TEST_CASE("a paused pond counts ticks without changing its state", "[sim]") {
  Pond pond(PondConfig{{32, 32}});
  run_tick_with(pond, {command::Rain{true, 600}});
  run_tick_with(pond, {command::Pause{true}});
  const std::uint64_t paused = compute_hash(pond.get_state());
  run_ticks(pond, 40);
  CHECK(pond.get_next_tick() == 42);
  CHECK(pond.is_at_rest());
  CHECK(compute_hash(pond.get_state()) == paused);
  CHECK(run_tick_with(pond, {command::Pause{false}}).stepped);
}

TEST_CASE("skipping the ticks of a pond at rest is the same as running them", "[sim]") {
  Pond run(PondConfig{{20, 20}});
  Pond skipped = run;
  run_ticks(run, 37);
  skipped.skip_to(37);
  for (Pond* pond : {&run, &skipped}) {
    run_tick_with(*pond, {command::Damping{0.9}, Splash{make_point_stroke(9, 9)}});
    while (!pond->is_still()) pond->run_tick();
  }
  CHECK(run.get_next_tick() == skipped.get_next_tick());
}

TEST_CASE("a look changes the shade and nothing else", "[sim]") {
  Pond pond = make_paused_pond({16, 16});
  run_tick_with(pond, {Splash{make_point_stroke(8, 8), 0.01, 1}, Splash{make_point_stroke(3, 3), 1, 1},
                       Island{make_point_stroke(3, 5), 1}});
  const auto sample_shades = [&](Look look) {
    run_tick_with(pond, {command::SetLook{look}});
    Picture picture;
    shade_picture(pond, Rect::from_size(pond.get_size()), picture);
    const auto at = [&](int x, int y) { return int{picture.shade.at(y * 16 + x)}; };
    // On, right of and below a height of 10; left and right of a height of 1000; on an adjacent island.
    return std::vector{at(8, 8), at(9, 8), at(8, 9), at(2, 3), at(4, 3), at(3, 4)};
  };
  CHECK(sample_shades(Look::paper) == std::vector{232, 249, 232, 0, 255, 232});
  CHECK(sample_shades(Look::retro) == std::vector{138, 138, 138, 0, 255, 128});
  CHECK(sample_shades(Look::lagoon) == std::vector{157, 104, 104, 0, 0, 112});
  CHECK(get_height(pond, 8, 8) == 10);
}

TEST_CASE("shade saturates for heights from 2^8 to 2^23", "[sim]") {
  PondState state(PondConfig{{16, 16}, Look::retro});
  Picture picture;
  for (int power = 8; power < 24; ++power) {
    state.current.at(4, 4) = std::ldexp(1.0F, power);
    state.current.at(9, 9) = -state.current.at(4, 4);
    shade_picture(Pond(state), {0, 0, 16, 16}, picture);
    CHECK(picture.shade.at(4 * 16 + 4) == 255);
    CHECK(picture.shade.at(9 * 16 + 9) == 0);
  }
}

TEST_CASE("a rectangle's picture equals that region of the full picture", "[sim]") {
  Pond pond(PondConfig{{45, 30}, GENERATE(Look::lagoon, Look::paper, Look::retro)});
  run_tick_with(pond, {Splash{make_point_stroke(20, 15)}, Island{make_point_stroke(35, 20)}});
  run_ticks(pond, 40);
  const Rect rect = GENERATE(Rect{0, 0, 17, 9}, Rect{27, 13, 18, 17}, Rect{20, 5, 1, 1});
  Picture whole;
  Picture part;
  shade_picture(pond, Rect::from_size(pond.get_size()), whole);
  shade_picture(pond, rect, part);
  CHECK(count_cells(rect, [&](int x, int y) {
          const int inside = (y - rect.y) * rect.width + x - rect.x;
          return part.shade.at(inside) != whole.shade.at(y * 45 + x) ||
                 (part.islands.at(inside) == 1) != is_island(pond, x, y);
        }) == 0);
}

}  // namespace
}  // namespace pond::testing
