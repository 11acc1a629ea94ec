#include "room/room_manager.hpp"

#include "room/memory_store.hpp"
#include "support/catch.hpp"
#include "support/manual_event_loop.hpp"

namespace pond::testing {
namespace {

using namespace std::chrono_literals;

struct RoomManagerFixture {
  explicit RoomManagerFixture(RoomLimits limits = {})
      : manager({{&loop, &second_loop}, {&large_loop}, {loop}}, store, limits) {}

  ~RoomManagerFixture() {
    manager.close_all([] {});
    advance_clock(1s);
  }

  RoomRef open(const std::string& name, Size size = {16, 16}) {
    return manager.open(name, Role::play, {}, RoomCreateOptions{{size}, {}});
  }

  void draw_island(const std::string& name) {
    open(name)->source->submit({command::Island{{{5, 5}, {5, 5}}}},
                               [](const Result<Tick>& tick) { CHECK(tick); });
    advance_clock(1s);
  }

  void advance_clock(Duration time) {
    for (const Duration step : {time / 2, time / 2, Duration(), Duration()}) {
      loop.advance(step);
      second_loop.advance(step);
      large_loop.advance(step);
      manager.evict_idle_rooms();
    }
  }

  ManualEventLoop loop;
  ManualEventLoop second_loop;
  ManualEventLoop large_loop;
  MemoryStore store{loop};
  RoomManager manager;
};

}  // namespace

TEST_CASE("rooms are spread over the threads by their size", "[room_manager]") {
  RoomManagerFixture rooms;
  const RoomRef large = rooms.open("large", {64, 64});
  for (const char* name : {"a", "b", "c"}) CHECK(&rooms.open(name)->get_loop() != &large->get_loop());
}

TEST_CASE("a large room shares no thread with small ones", "[room_manager]") {
  RoomManagerFixture rooms;
  CHECK(&rooms.open("wall", {1920, 1080})->get_loop() == &rooms.large_loop);
  for (const char* name : {"a", "b", "c"}) {
    CHECK(&rooms.open(name, {480, 270})->get_loop() != &rooms.large_loop);
  }
}

TEST_CASE("only the first join configures a room", "[room_manager]") {
  RoomManagerFixture rooms;
  const RoomRef first = rooms.open("a", {20, 30});
  CHECK(rooms.open("a", {40, 40})->source->get_size() == Size{20, 30});
}

TEST_CASE("an idle room is unloaded, and reloads with the same state", "[room_manager]") {
  RoomManagerFixture rooms;
  const RoomRef occupied = rooms.open("occupied");
  rooms.open("untouched");
  rooms.draw_island("drawn");
  rooms.advance_clock(2min);
  CHECK(rooms.manager.get_totals().loaded_rooms == 1);
  CHECK(!rooms.manager.get_catalog().contains("untouched"));

  std::optional<CellType> cell;
  const ResultCallback<CellType> store_cell = [&](const Result<CellType>& found) { cell = *found; };
  rooms.open("drawn")->inspect([](const Pond& pond) { return pond.get_state().terrain.at(5, 5); },
                               store_cell);
  rooms.advance_clock(1s);
  CHECK(cell == CellType::island);
}

TEST_CASE("at its limits the server evicts unused rooms, and then rejects new ones", "[room_manager]") {
  RoomManagerFixture rooms(GENERATE(RoomLimits{.loaded_rooms = 2}, RoomLimits{.loaded_cells = 600}));
  const RoomRef kept = rooms.open("kept");
  rooms.open("empty");
  const RoomRef second = rooms.open("second");
  CHECK_THROWS_WITH(rooms.open("third"), Catch::Matchers::StartsWith("the server runs at most"));
  CHECK(rooms.open("kept") == kept);
}

TEST_CASE("a store may call back before its call returns", "[room_manager]") {
  RoomManagerFixture rooms;
  rooms.store.calls_back_inline = true;
  RoomCatalog& catalog = rooms.manager.get_catalog();
  int success_count = 0;
  const auto count_success = [&](const Result<>& result) { success_count += result ? 1 : 0; };
  catalog.create("a", {}, {{{16, 16}}, [] { return std::string(); }, nullptr}, count_success);
  rooms.advance_clock(1s);
  rooms.draw_island("a");
  catalog.change_metadata(
      "a", [](RoomMetadata& metadata) { metadata.policy.locked = true; }, count_success);
  catalog.remove("a", nullptr, count_success);
  rooms.advance_clock(1s);
  CHECK(success_count == 3);
  CHECK_THROWS_WITH(rooms.open("a"), "room a was deleted");
}

TEST_CASE("while a change is being stored, the stricter of the two policies holds", "[room_manager]") {
  RoomManagerFixture rooms;
  RoomCatalog& catalog = rooms.manager.get_catalog();
  const auto ignore = [](const Result<>& /*stored*/) {};
  const AccessPolicy before{Visibility::public_room, Role::view, true};
  const AccessPolicy after{Visibility::private_room, Role::play, false};
  catalog.create("a", {before, {}, {}}, {{{16, 16}}, [] { return std::string(); }, nullptr}, ignore);
  rooms.advance_clock(1s);
  rooms.store.delay = 5s;
  catalog.change_metadata(
      "a", [&](RoomMetadata& metadata) { metadata.policy = after; }, ignore);
  rooms.advance_clock(1s);
  CHECK(catalog.describe("a").metadata->policy == AccessPolicy{Visibility::private_room, Role::view, true});
  rooms.advance_clock(10s);
  CHECK(catalog.describe("a").metadata->policy == after);
}

TEST_CASE("close_all calls back once, after every room has closed", "[room_manager]") {
  RoomManagerFixture rooms;
  int call_count = 0;
  rooms.manager.close_all([&] { ++call_count; });
  CHECK(call_count == 1);

  rooms.open("small");
  rooms.open("large", {1920, 1080});
  rooms.manager.close_all([&] {
    ++call_count;
    CHECK(rooms.manager.get_totals().loaded_rooms == 0);  // would deadlock under the lock
  });
  rooms.loop.advance();
  rooms.second_loop.advance();
  CHECK(call_count == 1);
  rooms.open("late");
  rooms.advance_clock(1s);
  CHECK(call_count == 2);
}

TEST_CASE("close_all waits for running and queued catalog writes", "[room_manager]") {
  RoomManagerFixture rooms;
  RoomCatalog& catalog = rooms.manager.get_catalog();
  rooms.store.delay = 5s;
  rooms.store.fails_appends = GENERATE(false, true);
  int result_count = 0;
  const auto count_result = [&](const Result<>& /*result*/) { ++result_count; };
  catalog.create("a", {}, {{{16, 16}}, [] { return std::string(); }, nullptr}, count_result);
  catalog.remove("a", nullptr, count_result);
  bool is_closed = false;
  rooms.manager.close_all([&] {
    is_closed = true;
    CHECK(result_count >= 1);
    CHECK(!catalog.contains("a"));
  });
  rooms.advance_clock(7s);
  CHECK(!is_closed);
  rooms.advance_clock(7s);
  CHECK(is_closed);
  CHECK(result_count == 2);
}

TEST_CASE("a write cannot start while another is in progress", "[room_manager]") {
  using State = RoomCatalog::RoomState;
  for (const State from : {State::creating, State::updating, State::deleting}) {
    for (const State to : {State::creating, State::updating, State::deleting}) {
      CHECK(!RoomCatalog::is_transition_allowed(from, to));
    }
    CHECK(RoomCatalog::is_transition_allowed(from, State::stored));
    CHECK(RoomCatalog::is_transition_allowed(from, State::uncertain));
  }
}

TEST_CASE("retention leaves a tombstone only for a room that had an owner", "[room_manager]") {
  RoomManagerFixture rooms({.retention = 1h});
  rooms.draw_island("ownerless");
  rooms.manager.get_catalog().create("owned", {{}, RoomKeys{}, {}},
                                     {{{16, 16}}, [] { return std::string(); }, nullptr},
                                     [](const Result<>& /*stored*/) {});
  rooms.advance_clock(3h);
  CHECK(rooms.store.logs.empty());
  CHECK(rooms.store.tombstones == std::set<std::string>{"owned"});
}

TEST_CASE("a room is deleted only once it has been unused for the retention time", "[room_manager]") {
  const bool has_retention = GENERATE(false, true);
  RoomManagerFixture rooms({.retention = has_retention ? std::optional<Duration>(24h) : std::nullopt});
  rooms.draw_island("old");
  rooms.draw_island("occupied");
  const RoomRef occupied = rooms.open("occupied");
  rooms.advance_clock(23h);
  CHECK(rooms.store.logs.contains("old"));
  rooms.advance_clock(2h);
  CHECK(rooms.store.logs.contains("old") == !has_retention);
  CHECK(rooms.store.logs.contains("occupied"));
}

}  // namespace pond::testing
