#include "room/room_fixture.hpp"
#include "scenes/codec_harness.hpp"
#include "support/catch.hpp"

namespace pond::testing {
namespace {

using namespace std::chrono_literals;

const Command test_splash = command::Splash{{{10, 10}, {10, 10}}};

}  // namespace

TEST_CASE("ticks keep their rate and spacing when every timer is 3 ms late", "[room]") {
  RoomFixture fixture({16, 16});
  fixture.start_rain();
  const auto screen = fixture.add_client();
  fixture.run_for(1s);
  const Tick before = fixture.get_tick();
  fixture.loop.timer_delay = 3ms;
  fixture.run_for(50ms);
  screen->arrival_times.clear();
  fixture.run_for(3min - 50ms);
  CHECK(std::abs(fixture.get_tick() - before - 3 * 60 * ticks_per_second) <= 1);

  std::vector<Duration> gaps;
  for (std::size_t i = 1; i < screen->arrival_times.size(); ++i) {
    gaps.push_back(screen->arrival_times[i] - screen->arrival_times[i - 1]);
  }
  CHECK(*std::min_element(gaps.begin(), gaps.end()) > 16ms);
  CHECK(*std::max_element(gaps.begin(), gaps.end()) < 17ms);
}

TEST_CASE("after a stall a room runs 100 ms of missed ticks and skips the rest", "[room]") {
  RoomFixture fixture;
  fixture.start_rain();
  const auto screen = fixture.add_client();
  fixture.run_for(1s);
  const Tick before = fixture.get_tick();
  fixture.loop.stall(2s);
  fixture.loop.advance();
  CHECK(fixture.get_tick() - before == 7);  // the six missed, and the one due now
  fixture.run_for(1s);
  CHECK(std::abs(fixture.get_tick() - before - 67) <= 1);
}

TEST_CASE("a pond at rest runs no tasks, but its tick counter advances while it has a viewer", "[room]") {
  RoomFixture fixture;
  const auto screen = fixture.add_client();
  fixture.submit(test_splash);
  if (GENERATE(false, true)) fixture.submit(command::Pause{true});
  fixture.run_for(15s);
  const std::size_t tasks = fixture.loop.run_task_count;
  const Tick before = fixture.get_tick();
  fixture.loop.advance(1h);
  CHECK(fixture.loop.run_task_count == tasks);

  const auto result = fixture.submit(test_splash);
  fixture.run_for(20ms);
  CHECK(std::abs(*result->value() - before - 3600 * ticks_per_second) <= 1);
  CHECK(screen->get_picture().tick >= *result->value());
}

TEST_CASE("the room clock stops while there are no viewers", "[room]") {
  RoomFixture fixture;
  auto screen = fixture.add_client();
  fixture.run_for(100ms);
  fixture.start_rain();
  fixture.run_for(1s);
  screen.reset();
  fixture.run_for(200ms);
  const Tick stopped = fixture.get_tick();
  const std::size_t tasks = fixture.loop.run_task_count;
  fixture.loop.advance(1h);
  CHECK(fixture.loop.run_task_count == tasks);

  SECTION("and resumes at the next tick") {
    screen = fixture.add_client();
    fixture.run_for(1s);
    CHECK(std::abs(fixture.get_tick() - stopped - 60) <= 1);
  }
  SECTION("unless a command wakes it for ten seconds") {
    const auto result = fixture.submit(test_splash);
    fixture.run_for(30s);
    CHECK(*result->value() == stopped + 1);
    CHECK(fixture.get_tick() == stopped + 10 * ticks_per_second);
  }
}

TEST_CASE("frames do not wait for the store, and acknowledgements do", "[room]") {
  RoomFixture fixture;
  const auto screen = fixture.add_client();
  fixture.run_for(100ms);
  fixture.store.delay = 2s;
  const auto result = fixture.submit(test_splash);
  fixture.run_for(1s);
  CHECK(screen->delta_count >= 59);
  CHECK(!result->has_value());
  fixture.run_for(1100ms);
  CHECK(result->value());
}

TEST_CASE("a failed write returns not_stored, and viewers revert to the stored state", "[room]") {
  RoomFixture fixture;
  const auto screen = fixture.add_client();
  fixture.submit(command::Island{{{20, 20}, {30, 20}}});
  fixture.run_for(100ms);
  const Picture stored = fixture.compute_exact_picture();

  fixture.store.fails_appends = true;
  const auto result = fixture.submit(command::Island{{{50, 40}, {60, 40}}});
  fixture.run_for(100ms);
  CHECK(result->value().get_error().get_code() == ErrorCode::not_stored);
  CHECK(screen->key_frame_count == 2);
  CHECK(get_max_difference(screen->get_picture(), stored) == 0);
}

TEST_CASE("a room's log reproduces its state, with a hash for each 10 s of motion", "[room]") {
  RoomFixture fixture({32, 32});
  const auto screen = fixture.add_client();
  fixture.run_for(1s);
  CHECK(fixture.store.logs.empty());

  fixture.start_rain();
  fixture.run_for(35s);
  std::optional<LogSnapshot> log;
  const std::uint64_t hash = compute_hash(fixture.get_pond().get_state());
  fixture.room->source->read_log([&](const Result<LogSnapshot>& read) { log = *read; });
  fixture.loop.advance();

  LogPlayer player(LogReader(log.value().bytes, "log"), {.verify = true});
  while (!player.is_finished()) player.run_tick();
  CHECK(player.get_checked_hash_count() == 4);
  CHECK(compute_hash(player.get_pond().get_state()) == hash);
}

TEST_CASE("every viewer receives a settings change", "[room]") {
  RoomFixture fixture;
  const auto first = fixture.add_client();
  const auto hidden = fixture.add_client({}, {FrameMode::none});
  fixture.run_for(100ms);
  fixture.submit(command::Damping{0.95});
  fixture.run_for(100ms);
  const auto late = fixture.add_client();
  fixture.run_for(100ms);
  CHECK(first->get_messages_of_type("settings").at(0)["damping"] == 0.95);
  CHECK(hidden->get_messages_of_type("settings").at(0)["damping"] == 0.95);
  CHECK(late->get_messages_of_type("hello").at(0)["damping"] == 0.95);
}

TEST_CASE("a room rejects commands above its work rate limit", "[room]") {
  RoomFixture fixture({1024, 1024});
  const Command widest = command::Splash{{{0, 0}, {1023, 1023}}, 1, 32};
  int accepted = 0;
  while (accepted < 100'000 && !fixture.submit(widest)->has_value()) ++accepted;
  CHECK(accepted >= 10);
  CHECK(accepted < 1000);
  CHECK(fixture.submit(widest)->value().get_error().get_code() == ErrorCode::rate_limited);
}

}  // namespace pond::testing
