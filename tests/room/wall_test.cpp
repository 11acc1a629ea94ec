#include "room/room_fixture.hpp"
#include "support/catch.hpp"

namespace pond::testing {
namespace {

using namespace std::chrono_literals;

std::shared_ptr<const WallLayout> make_two_screen_layout(double idle_rain_seconds = 0) {
  WallLayout layout;
  layout.screens = {{"left", 0, 0, 16, 9}, {"right", 16, 0, 16, 9}};
  layout.idle_rain_seconds = idle_rain_seconds;
  return std::make_shared<const WallLayout>(layout);
}

void send_reports(RoomFixture& fixture, std::chrono::seconds time) {
  for (; time > 0s; --time) {
    fixture.room->wall->record_report("left", 1, {60, 5});
    fixture.run_for(1s);
  }
}

}  // namespace

TEST_CASE("a wall reports each screen as unseen, online, silent or offline", "[wall]") {
  RoomFixture fixture;
  WallMonitor& wall = *fixture.room->wall;
  wall.set_layout(make_two_screen_layout());
  const auto get_right_state = [&] { return wall.list_statuses().at(1).state; };
  CHECK(get_right_state() == ScreenState::unseen);

  wall.record_report("right", 2, {59, 12});
  wall.record_report("unknown", 3, {1, 1});
  CHECK(get_right_state() == ScreenState::online);
  send_reports(fixture, 6s);
  CHECK(get_right_state() == ScreenState::silent);
  CHECK(wall.list_statuses().at(0).state == ScreenState::online);

  wall.record_report("right", 4, {60, 12});
  wall.mark_offline(2);
  CHECK(get_right_state() == ScreenState::online);
  wall.mark_offline(4);
  CHECK(get_right_state() == ScreenState::offline);
  CHECK(wall.list_statuses().size() == 2);
}

TEST_CASE("idle rain starts after 30 s without commands", "[wall]") {
  RoomFixture fixture({16, 16});
  const auto screen = fixture.add_client();
  const auto submit_command = [&](const Command& command) {
    fixture.room->submit_commands({command}, [](const Result<Tick>& /*tick*/) {});
  };
  const auto is_raining = [&] { return fixture.get_pond().get_settings().raining; };
  fixture.room->wall->set_layout(make_two_screen_layout(30));
  send_reports(fixture, 29s);
  CHECK(!is_raining());
  send_reports(fixture, 2s);
  CHECK(is_raining());

  SECTION("and stops at a player's command") {
    submit_command(command::Splash{{{5, 5}, {5, 5}}});
    send_reports(fixture, 29s);
    CHECK(!is_raining());
    send_reports(fixture, 2s);
    CHECK(is_raining());
  }
  SECTION("and rain that a player enabled continues") {
    submit_command(command::Rain{.on = true});
    submit_command(command::Splash{{{5, 5}, {5, 5}}});
    send_reports(fixture, 1s);
    CHECK(is_raining());
  }
  SECTION("and stops when the owner disables it") {
    fixture.room->wall->set_layout(make_two_screen_layout());
    send_reports(fixture, 1s);
    CHECK(!is_raining());
  }
}

TEST_CASE("the clock message gives the due time of each frame's tick, also after a stall", "[wall]") {
  RoomFixture fixture;
  fixture.start_rain();
  const auto screen = fixture.add_client();
  for (const Duration stall : {0s, 2s}) {
    fixture.loop.stall(stall);
    fixture.run_for(1s);
    const Json clock = screen->get_messages_of_type("clock").back();
    const double due_ms =
        clock["time"].get<double>() +
        static_cast<double>(screen->get_picture().tick - clock["tick"].get<Tick>()) * 1000 / 60;
    CHECK(std::abs(ServerTime(screen->arrival_times.back().time_since_epoch()).count() - due_ms) < 0.1);
  }
}

TEST_CASE("a tile's byte count scales with its size, and a late joiner stays within the error bound",
          "[wall]") {
  RoomFixture fixture({240, 160}, GENERATE(Look::lagoon, Look::paper, Look::retro));
  fixture.start_rain(120);
  const auto large = fixture.add_client({}, {}, Rect{0, 0, 120, 160});
  fixture.run_for(2s);
  const auto small = fixture.add_client({}, {}, Rect{200, 130, 40, 30});
  const auto same = fixture.add_client({}, {}, Rect{0, 0, 120, 160});
  fixture.run_for(2s);
  CHECK(small->get_picture().view.rect == Rect{200, 130, 40, 30});
  CHECK(3 * small->byte_count < same->byte_count);
  CHECK(fixture.checked_picture_count > 400);
  CHECK(fixture.max_error <= 2);
}

TEST_CASE("a large pond's tiles, encoded on several threads, stay within the error bound", "[wall]") {
  RoomFixture fixture({1024, 512});
  fixture.start_rain(600);
  std::vector<std::unique_ptr<SimulatedClient>> screens;
  for (int x = 0; x < 1024; x += 256) screens.push_back(fixture.add_client({}, {}, Rect{x, 200, 256, 100}));
  fixture.run_for(300ms);
  CHECK(fixture.checked_picture_count > 60);
  CHECK(fixture.max_error <= 1);
}

TEST_CASE("the number and total area of distinct tiles are limited", "[wall]") {
  TileQuota limits({1000, 1000});
  const Size size = GENERATE(Size{1, 1}, Size{400, 1000});
  std::vector<Quota::Permit> permits;
  const auto admit_all = [&] {
    for (int x = 0; x < 600; ++x) permits.push_back(limits.acquire_permit({x, 0, size.width, size.height}));
  };
  CHECK_THROWS_WITH(admit_all(), Catch::Matchers::StartsWith("a pond may have at most"));
  CHECK(permits.size() == (size.width == 1 ? 512 : 8));
  CHECK_NOTHROW(limits.acquire_permit({0, 0, size.width, size.height}));
  CHECK_NOTHROW(limits.acquire_permit({0, 0, 1000, 1000}));
  permits.pop_back();
  CHECK_NOTHROW(limits.acquire_permit({599, 0, size.width, size.height}));
}

}  // namespace pond::testing
