#include "sim/pond_helpers.hpp"
#include "support/catch.hpp"

namespace pond::testing {
namespace {

using command::Damping;
using command::Island;
using command::Splash;

/// The step multiplies this by exactly the damping, rounding aside.
double compute_wave_energy(const Pond& pond) {
  const Plane& current_plane = pond.get_state().current;
  const Plane& previous_plane = pond.get_state().previous;
  const double damping = static_cast<float>(pond.get_settings().damping);
  double energy = 0;
  for (int y = 1; y < pond.get_size().height - 1; ++y) {
    for (int x = 1; x < pond.get_size().width - 1; ++x) {
      const double neighbour_sum = previous_plane.at(x - 1, y) + previous_plane.at(x + 1, y) +
                                   previous_plane.at(x, y - 1) + previous_plane.at(x, y + 1);
      const double current = current_plane.at(x, y);
      const double previous = previous_plane.at(x, y);
      energy += current * current + damping * (previous * previous - current * neighbour_sum / 2);
    }
  }
  return energy;
}

TEST_CASE("one step matches values computed from the formula", "[sim]") {
  Pond pond(PondConfig{{16, 16}});
  run_tick_with(pond, {Damping{0.9375}, Splash{make_point_stroke(8, 8), 0.032, 1}});
  CHECK(pond.get_state().previous.at(8, 8) == 32);
  CHECK(get_height(pond, 8, 8) == 0);
  CHECK(get_height(pond, 7, 8) == 15);
  CHECK(get_height(pond, 8, 9) == 15);
  pond.run_tick();
  CHECK(get_height(pond, 8, 8) == (4 * 15 / 2.0F - 32) * 0.9375F);
  CHECK(get_height(pond, 7, 7) == (2 * 15 / 2.0F) * 0.9375F);
}

TEST_CASE("a circular wave keeps the symmetry of the square bit for bit", "[sim]") {
  Pond pond(PondConfig{{65, 65}});
  run_tick_with(pond, {Splash{make_point_stroke(32, 32)}});
  run_ticks(pond, 150);
  REQUIRE(count_nonzero_cells(pond) > 3000);
  CHECK(count_cells(Rect::from_size(pond.get_size()), [&](int x, int y) {
          const float height = get_height(pond, x, y);
          return height != get_height(pond, 64 - x, y) || height != get_height(pond, x, 64 - y) ||
                 height != get_height(pond, y, x);
        }) == 0);
}

TEST_CASE("a circular wave propagates at 0.71 cells per tick in every direction", "[sim]") {
  Pond pond(PondConfig{{201, 201}});
  run_tick_with(pond, {Damping{0.999}, Splash{make_point_stroke(100, 100), 0.3, 5}});
  run_ticks(pond, 99);
  const auto find_crest_distance = [&](int dx, int dy) {
    int crest = 0;
    const auto height = [&](int steps) { return get_height(pond, 100 + steps * dx, 100 + steps * dy); };
    for (int steps = 1; steps < 100; ++steps) crest = height(steps) > height(crest) ? steps : crest;
    return crest * std::hypot(dx, dy);
  };
  CHECK(std::abs(find_crest_distance(1, 0) - 70.7) < 3);
  CHECK(std::abs(find_crest_distance(1, 1) - 70.7) < 3);
}

TEST_CASE("the border reflects a wave as an inverted mirror image", "[sim]") {
  Pond bordered(PondConfig{{41, 61}});
  Pond direct(PondConfig{{81, 61}});
  Pond mirrored = direct;
  run_tick_with(bordered, {Splash{make_point_stroke(30, 30)}});
  run_tick_with(direct, {Splash{make_point_stroke(30, 30)}});
  run_tick_with(mirrored, {Splash{make_point_stroke(50, 30)}});
  for (Pond* pond : {&bordered, &direct, &mirrored}) run_ticks(*pond, 40);

  const Rect shared = Rect::from_size(bordered.get_size());
  REQUIRE(count_cells(shared, [&](int x, int y) { return std::abs(get_height(mirrored, x, y)) > 1; }) > 300);
  CHECK(count_cells(shared, [&](int x, int y) {
          return std::abs(get_height(bordered, x, y) - get_height(direct, x, y) +
                          get_height(mirrored, x, y)) > 1e-3F;
        }) == 0);
}

TEST_CASE("a straight island reflects exactly as the border does", "[sim]") {
  Pond bordered(PondConfig{{41, 61}});
  Pond divided(PondConfig{{81, 61}});
  run_tick_with(bordered, {Splash{make_point_stroke(30, 30)}});
  run_tick_with(divided, {Island{{{42, 0}, {42, 60}}, 2}, Splash{make_point_stroke(30, 30)}});
  for (Pond* pond : {&bordered, &divided}) run_ticks(*pond, 100);
  REQUIRE(count_nonzero_cells(bordered) > 2000);
  CHECK(count_cells(Rect::from_size(bordered.get_size()), [&](int x, int y) {
          return get_height(bordered, x, y) != get_height(divided, x, y);
        }) == 0);
}

TEST_CASE("no wave crosses an island stroke of radius 1 at any angle", "[sim]") {
  const int bottom = GENERATE(8, 33, 72);
  for (int top = 8; top <= 72; top += 8) {
    Pond pond(PondConfig{{84, 40}});
    run_tick_with(pond,
                  {Damping{0.999}, Island{{{top, 0}, {bottom, 39}}, 1}, Splash{make_point_stroke(2, 20), 1}});
    run_ticks(pond, 200);
    CAPTURE(top, bottom);
    CHECK(count_nonzero_cells(pond, {0, 0, 6, 40}) > 150);
    CHECK(count_nonzero_cells(pond, {76, 0, 8, 40}) == 0);
  }
}

TEST_CASE("waves superpose linearly", "[sim]") {
  const auto simulate = [](std::initializer_list<Command> splashes) {
    Pond pond(PondConfig{{70, 50}});
    run_tick_with(pond, {Island{{{30, 10}, {40, 30}}}});
    run_tick_with(pond, splashes);
    run_ticks(pond, 80);
    return pond;
  };
  const Splash first_splash{make_point_stroke(15, 20)};
  const Splash second_splash{{{50, 40}, {60, 12}}, 0.1, 4};
  const Pond first = simulate({first_splash});
  const Pond second = simulate({second_splash});
  const Pond both = simulate({first_splash, second_splash});
  const Rect all = Rect::from_size(both.get_size());
  REQUIRE(count_cells(all, [&](int x, int y) {
            return std::abs(get_height(first, x, y) * get_height(second, x, y)) > 1;
          }) > 1000);
  CHECK(count_cells(all, [&](int x, int y) {
          return std::abs(get_height(both, x, y) - get_height(first, x, y) - get_height(second, x, y)) >
                 2e-3F;
        }) == 0);
}

TEST_CASE("damping is the fraction of energy that remains after a tick", "[sim]") {
  const double damping = GENERATE(0.9, 0.982, 0.999);
  Pond pond(PondConfig{{60, 45}});
  run_tick_with(
      pond, {Damping{damping}, Island{make_point_stroke(40, 20), 5}, Splash{make_point_stroke(20, 20), 1}});
  const double start = compute_wave_energy(pond);
  run_ticks(pond, 100);
  CHECK(std::abs(compute_wave_energy(pond) / start / std::pow(damping, 100) - 1) < 1e-3);
}

TEST_CASE("heights are reset at the first stillness check that finds them below 1/16", "[sim]") {
  const double damping = GENERATE(0.9, 0.97, 0.982, 0.999);
  Pond pond(PondConfig{{24, 19}});
  run_tick_with(pond, {Damping{damping}, Splash{make_point_stroke(7, 9), 1}});
  const auto count_high = [&](float limit) {
    return count_cells(Rect::from_size(pond.get_size()), [&](int x, int y) {
      return std::max(std::abs(get_height(pond, x, y)), std::abs(pond.get_state().previous.at(x, y))) >=
             limit;
    });
  };

  run_ticks(pond, 14);
  bool was_low = false;
  while (pond.get_next_tick() < 30'000) {
    was_low = count_high(1 / 8.0F) == 0;
    if (pond.run_tick().heights_reset) break;
    if (count_high(1 / 16.0F) == 0) {
      FAIL("heights below 1/16 were not reset at tick " << pond.get_last_tick());
    }
    run_ticks(pond, 15);
  }
  CHECK(was_low);
  CHECK(pond.get_last_tick() % 16 == 15);
  CHECK(count_nonzero_cells(pond) == 0);
  CHECK(pond.is_at_rest());
  CHECK_FALSE(pond.run_tick().has_changed_picture());
}

TEST_CASE("the leading edge of a wave never holds a denormal or a negative zero", "[sim]") {
  Pond pond(PondConfig{{400, 16}});
  int small_value_count = 0;
  for (int tick = 0; tick < 300; ++tick) {
    run_tick_with(pond, {Damping{0.9}, Splash{make_point_stroke(3, 8)}});
    const Rect middle_row{0, 8, 400, 1};
    small_value_count += count_cells(middle_row, [&](int x, int y) {
      return get_height(pond, x, y) > 0 && get_height(pond, x, y) < 0x1p-38F;
    });
    REQUIRE(count_cells(middle_row, [&](int x, int y) {
              const float height = get_height(pond, x, y);
              return height == 0 ? std::signbit(height) : std::abs(height) < 0x1p-40F;
            }) == 0);
  }
  CHECK(small_value_count > 100);
}

TEST_CASE("heights that are amplified indefinitely are reset before floats overflow", "[sim]") {
  Pond pond(PondConfig{{64, 48}});
  run_tick_with(pond, {command::Splash{make_point_stroke(20, 20)}});
  float max_height = 0;
  while (!pond.is_still() && pond.get_next_tick() < 3000) {
    run_tick_with(pond, {command::Damping{pond.get_next_tick() % 12 < 6 ? 0.9 : 0.999}});
    max_height = std::max(max_height, std::abs(pond.get_state().current.at(30, 24)));
  }
  CHECK(pond.is_still());
  CHECK(max_height > 0x1p28F);
  CHECK(max_height < 0x1p36F);
}

}  // namespace
}  // namespace pond::testing
