#include <random>

#include "room/room_fixture.hpp"
#include "scenes/codec_harness.hpp"
#include "scenes/scene.hpp"
#include "support/catch.hpp"

namespace pond::testing {
namespace {

using namespace std::chrono_literals;

/// Runs for `duration`, and returns the maximum lag of `client` in ticks.
Tick measure_max_lag(RoomFixture& fixture, SimulatedClient& client, Duration duration) {
  Tick max_lag = 0;
  for (const TimePoint end = fixture.loop.now() + duration; fixture.loop.now() < end; fixture.run_for(50ms)) {
    if (client.get_frame_count() > 0) {
      max_lag = std::max(max_lag, fixture.get_tick() - client.get_picture().tick);
    }
  }
  return max_lag;
}

/// Checks the send window, as the client counts it, and the size of the feed's history.
void require_within_bounds(const SimulatedClient& client, Size pond_size) {
  REQUIRE(client.max_unacknowledged_frames <= 54);
  REQUIRE(client.max_unacknowledged_bytes < 1 << 20);
  const Feed& feed = client.get_feed();
  REQUIRE(feed.get_next_sequence() - feed.get_oldest_sequence() <= 10 * ticks_per_second);
  std::size_t history_bytes = 0;
  for (DeltaSequence each = feed.get_oldest_sequence(); each < feed.get_next_sequence(); ++each) {
    history_bytes += feed.get_delta(each)->size();
  }
  REQUIRE(history_bytes <= (256 << 10) + 3 * pond_size.get_area());
}

}  // namespace

TEST_CASE("a viewer gets hello, one key frame and then a delta every tick", "[frame_sender]") {
  RoomFixture fixture;
  const auto client = fixture.add_client();
  fixture.run_for(100ms);
  fixture.start_rain();
  fixture.run_for(5s);
  CHECK(client->messages.at(0)["type"] == "hello");
  CHECK(client->key_frame_count == 1);
  CHECK(client->whole_picture_count == 0);
  CHECK(client->delta_count >= 299);
  CHECK(fixture.checked_picture_count >= 295);
  CHECK(fixture.max_error <= 1);
}

TEST_CASE("viewers that join at different ticks decode the same picture within 2 levels", "[frame_sender]") {
  RoomFixture fixture;
  fixture.start_rain();
  std::vector<std::unique_ptr<SimulatedClient>> clients;
  for (int i = 0; i < 12; ++i) {
    clients.push_back(fixture.add_client());
    fixture.run_for(137ms);
  }
  for (const auto& client : clients) {
    CHECK(client->key_frame_count == 1);
    CHECK(client->get_picture().tick == fixture.get_tick());
  }
  CHECK(fixture.max_error <= 2);
}

TEST_CASE("a hidden viewer is sent no bytes, and resumes at the current tick", "[frame_sender]") {
  RoomFixture fixture({32, 32});
  fixture.start_rain();
  const auto other = GENERATE(false, true) ? fixture.add_client() : nullptr;
  const auto client = fixture.add_client({.one_way_delay = 40ms});
  fixture.run_for(1s);
  client->get_sender().set_watching(false);
  const std::size_t bytes = client->byte_count;
  fixture.run_for(2min);
  CHECK(client->byte_count == bytes);

  const std::size_t frames = client->get_frame_count();
  client->get_sender().set_watching(true);
  fixture.run_for(250ms);
  CHECK(fixture.get_tick() - client->get_picture().tick <= 4);
  CHECK(client->get_frame_count() - frames <= 16);
}

TEST_CASE("a slow decoder lags at most 3 s, and receives at most 7 key frames in 90 s", "[frame_sender]") {
  RoomFixture fixture({48, 48});
  fixture.start_rain();
  const auto slow = fixture.add_client({.frame_decode_time = 40ms});
  CHECK(measure_max_lag(fixture, *slow, 90s) <= 3 * ticks_per_second);
  CHECK(slow->whole_picture_count > 1000);
  CHECK(slow->key_frame_count <= 7);

  SECTION("and returns to deltas once it can") {
    slow->conditions.frame_decode_time = 1ms;
    fixture.run_for(85s);
    const std::size_t deltas = slow->delta_count;
    CHECK(measure_max_lag(fixture, *slow, 1s) <= 1);
    CHECK(slow->delta_count - deltas >= 59);
  }
}

TEST_CASE("a throttled or stalled viewer does not affect other viewers", "[frame_sender]") {
  RoomFixture fixture;
  fixture.start_rain(300);
  const auto healthy = fixture.add_client();
  const auto throttled = fixture.add_client({.bytes_per_second = 6000});
  const auto stopped = fixture.add_client({.sends_acknowledgements = false});
  CHECK(measure_max_lag(fixture, *throttled, 30s) <= 5 * ticks_per_second);
  CHECK(throttled->whole_picture_count > 0);
  CHECK(stopped->get_frame_count() == SendWindow::max_frames);
  CHECK(!stopped->disconnect_error);
  CHECK(healthy->key_frame_count == 1);
  CHECK(healthy->arrival_times.size() >= 30 * 60 - 1);
  CHECK(fixture.max_error <= 2);
}

TEST_CASE("at 1 Mbit/s the key frame arrives within 1 s, before its motion frame", "[frame_sender]") {
  RoomFixture fixture({480, 270}, Look::lagoon);
  const auto first_client = fixture.add_client();
  fixture.submit(command::Damping{0.994});
  fixture.start_rain(120);
  fixture.run_for(3s);
  const auto joiner =
      fixture.add_client({.bytes_per_second = 125'000, .has_single_message_buffer = GENERATE(false, true)});
  fixture.run_for(1s);
  CHECK(joiner->key_frame_count == 1);
  CHECK(joiner->delta_count == 0);
  fixture.run_for(2s);
  CHECK(joiner->key_frame_count == 1);
  CHECK(fixture.get_tick() - joiner->get_picture().tick <= 1);
  CHECK(fixture.max_error <= 2);
}

TEST_CASE("a player is sent each frame before the other viewers", "[frame_sender]") {
  RoomFixture fixture;
  fixture.start_rain();
  const auto watcher = fixture.add_client();
  const auto player = fixture.add_client();
  fixture.run_for(1s);
  CHECK(watcher->last_send_index < player->last_send_index);
  player->get_sender().prioritize();
  fixture.run_for(100ms);
  CHECK(player->last_send_index < watcher->last_send_index);
}

TEST_CASE("alternating damping keeps the error bound, with at most one restart per join", "[frame_sender]") {
  RoomFixture fixture({48, 48}, Look::lagoon);
  fixture.start_rain();
  std::vector<std::unique_ptr<SimulatedClient>> clients;
  for (int iteration = 0; iteration < 120; ++iteration) {
    if (iteration % 25 == 0) clients.push_back(fixture.add_client());
    fixture.submit(command::Damping{iteration % 2 == 0 ? 0.9 : 0.999});
    fixture.run_for(100ms);
  }
  CHECK(fixture.max_error <= 2);
  CHECK(clients.front()->key_frame_count <= 1 + clients.size());
  for (const auto& client : clients) CHECK(client->get_picture().tick == fixture.get_tick());
}

TEST_CASE("a round trip of 150 ms still gives 60 frames per second", "[frame_sender]") {
  RoomFixture fixture;
  fixture.start_rain();
  const auto client = fixture.add_client({.one_way_delay = 75ms});
  fixture.run_for(1s);
  client->arrival_times.clear();
  fixture.run_for(10s);
  CHECK(client->arrival_times.size() >= 599);
}

TEST_CASE("after a 1 s stall the backlog is sent as bundled deltas", "[frame_sender]") {
  RoomFixture fixture;
  fixture.start_rain();
  const auto client = fixture.add_client();
  fixture.run_for(1s);
  client->conditions.one_way_delay = 1s;
  fixture.run_for(17ms);
  client->conditions.one_way_delay = 0s;
  fixture.run_for(3s);
  CHECK(client->key_frame_count == 1);
  CHECK(client->arrival_times.size() < client->get_frame_count() - 10);
  CHECK(client->get_picture().tick == fixture.get_tick());
}

TEST_CASE("every viewer ends on the final picture, regardless of its lag", "[frame_sender]") {
  RoomFixture fixture;
  fixture.start_rain(300);
  std::vector<std::unique_ptr<SimulatedClient>> clients;
  clients.push_back(fixture.add_client());
  clients.push_back(fixture.add_client({.bytes_per_second = 12'000}));
  clients.push_back(fixture.add_client({.frame_decode_time = 70ms}));
  clients.push_back(fixture.add_client({}, {FrameMode::whole, 1}));
  fixture.run_for(12s);
  fixture.submit(GENERATE(Command(command::Pause{true}), Command(command::Rain{.on = false})));
  fixture.run_for(25s);
  REQUIRE(fixture.get_pond().is_at_rest());
  for (const auto& client : clients) {
    CHECK(get_max_difference(client->get_picture(), fixture.compute_exact_picture()) <=
          (fixture.get_pond().is_still() ? 0 : 2));
  }
}

TEST_CASE("whole pictures arrive at the requested rate, and are exact", "[frame_sender]") {
  RoomFixture fixture;
  fixture.start_rain();
  const int rate = GENERATE(1, 7, 30, 60);
  const auto client = fixture.add_client({}, {FrameMode::whole, rate});
  fixture.run_for(10s);
  CHECK(std::abs(static_cast<int>(client->whole_picture_count) - 10 * rate) <= 2);
  CHECK(client->get_frame_count() == client->whole_picture_count);
  CHECK(fixture.max_error == 0);
}

TEST_CASE("an acknowledgement above the sent count is rejected", "[frame_sender]") {
  RoomFixture fixture;
  const auto client = fixture.add_client();
  fixture.run_for(100ms);
  CHECK_THROWS_WITH(client->get_sender().acknowledge(2),
                    "count must be at most the 1 binary messages sent, got 2");
}

TEST_CASE("the error bound and buffer limits hold under random commands, joins, stalls and disconnects",
          "[frame_sender]") {
  const auto seed = GENERATE(1U, 2U, 3U, 4U);
  std::mt19937 random(seed);
  const auto get_random_below = [&](int limit) { return static_cast<int>(random() % limit); };
  const Scene scene = make_random_scene({61, 40}, seed, 900);
  RoomFixture fixture(scene.config.size, scene.config.look);
  std::array<std::unique_ptr<SimulatedClient>, 6> clients;
  for (const auto& commands : scene.ticks) {
    for (const Command& command : commands) fixture.submit(command);
    auto& client = clients.at(get_random_below(clients.size()));
    const int event = get_random_below(60);
    const ClientConditions conditions{get_random_below(200) * 1ms, 5e3 * (1 + get_random_below(200)),
                                      get_random_below(25) * 1ms};
    if (event == 0) client.reset();
    if (event == 1) client = fixture.add_client(conditions);
    if (event == 2) {
      client = fixture.add_client(conditions, {},
                                  Rect{get_random_below(30), get_random_below(20), 1 + get_random_below(30),
                                       1 + get_random_below(20)});
    }
    if (event == 3 && client) client->conditions = conditions;
    if (event == 4 && client) client->get_sender().set_watching(get_random_below(2) == 0);
    if (event == 5 && client) client->stall_decoder(get_random_below(2000) * 1ms);
    fixture.run_for(17ms);
    for (const auto& each : clients) {
      if (each) require_within_bounds(*each, scene.config.size);
    }
  }
  CHECK(fixture.checked_picture_count > 300);

  // The lag returns within its bound, even for clients that stay slow.
  fixture.submit(command::Pause{false});
  fixture.start_rain();
  for (const auto& client : clients) {
    if (client) client->get_sender().set_watching(true);
  }
  fixture.run_for(15s);
  for (const auto& client : clients) {
    if (!client) continue;
    CHECK(measure_max_lag(fixture, *client, 2s) <= 4 * ticks_per_second);
    require_within_bounds(*client, scene.config.size);
  }

  fixture.submit(command::Pause{true});
  fixture.run_for(15s);
  for (const auto& client : clients) {
    if (client) {
      CHECK(get_max_difference(client->get_picture(),
                               fixture.compute_exact_picture(client->get_picture().view.rect)) <= 2);
    }
  }
  CHECK(fixture.max_error <= 2);
}

}  // namespace pond::testing
