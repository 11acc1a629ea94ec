#include "storage/replay_index.hpp"

#include <numeric>

#include "protocol/error_helpers.hpp"
#include "storage/logs.hpp"
#include "support/catch.hpp"

namespace pond::testing {
namespace {

Job never_cancelled;

ReplayIndex make_replay_index(const std::string& text, ReplayIndex::OversizePolicy oversize_policy =
                                                           ReplayIndex::OversizePolicy::reject) {
  return {{make_text_source(text), text.size()}, "test.jsonl", oversize_policy, never_cancelled};
}

/// Long enough for several checkpoints.
const RecordedScene& get_long_recording() {
  static const RecordedScene recorded = [] {
    Scene scene = make_rain_scene({160, 120}, 30, 0.99, 60'000);
    for (int tick = 5; tick < 60'000; tick += 97) {
      const Point cell{tick % 160, tick % 113};
      scene.ticks[tick].emplace_back(command::Island{{cell, cell}, 3, tick % 3 == 0});
    }
    return RecordedScene(scene, 10'000);
  }();
  return recorded;
}

}  // namespace

TEST_CASE("a seek gives the same state hash as sequential playback", "[storage]") {
  const RecordedScene& recorded = get_long_recording();
  const std::string text = recorded.text + format_log_line({59'999, EndEntry{}});
  LogSnapshot snapshot{make_text_source(text), text.size()};
  const std::size_t checkpoint_count = GENERATE(0, 2, 6);
  snapshot.find_checkpoint = [&](Tick after, Tick until) {
    std::optional<Checkpoint> latest;
    for (const Checkpoint& checkpoint : std::span(recorded.checkpoints).first(checkpoint_count)) {
      if (checkpoint.state.next_tick > after && checkpoint.state.next_tick <= until) latest = checkpoint;
    }
    return latest;
  };
  const ReplayIndex replay(snapshot, "test.jsonl", ReplayIndex::OversizePolicy::reject, never_cancelled);
  CHECK(replay.get_timeline().last_tick == 59'999);

  for (const Tick requested_tick : {59'000, 0, 19'999, 20'000, 41'234, 59'999, 1'000'000}) {
    CAPTURE(checkpoint_count, requested_tick);
    const Tick tick = std::min<Tick>(requested_tick, 59'999);
    LogPlayer player = replay.create_player_at(requested_tick, never_cancelled);
    CHECK(player.get_pond().get_last_tick() == tick);
    CHECK(compute_hash(player.get_pond().get_state()) == recorded.hashes[tick]);
    CHECK(player.get_work_done() < 1'100'000'000);  // the whole log takes 1.7 billion
    for (int i = 0; i < 200 && !player.is_finished(); ++i) player.run_tick();
    CHECK(compute_hash(player.get_pond().get_state()) == recorded.hashes[player.get_pond().get_last_tick()]);
  }
}

TEST_CASE("one line with a huge tick is played at once or rejected at once", "[storage]") {
  constexpr Tick max_tick = Tick{1} << 48;
  const std::string end = format_log_line({max_tick, EndEntry{}});
  const ReplayIndex idle =
      make_replay_index(small_header + format_log_line({0, command::Splash{{{9, 9}, {9, 9}}}}) + end);
  CHECK(idle.get_timeline().last_tick == max_tick);
  CHECK(idle.get_timeline().activity.size() <= 512);
  CHECK(idle.create_player_at(max_tick / 2, never_cancelled).get_pond().get_last_tick() == max_tick / 2);

  const std::string rainy = small_header + format_log_line({0, command::Rain{.on = true}}) + end;
  CHECK(capture_error([&] { make_replay_index(rainy); }) ==
        "too_large: test.jsonl: playing to tick 281474976710656 takes more work than the limit of "
        "250000000000 units; use pond replay");
  CHECK(make_replay_index(rainy, ReplayIndex::OversizePolicy::rely_on_checkpoints)
            .create_player_at(99, never_cancelled)
            .get_pond()
            .get_last_tick() == 99);
}

TEST_CASE("a replay rejects a bad log, reports a truncated one, and throws when cancelled", "[storage]") {
  CHECK(capture_error([] {
          make_replay_index(small_header + "{}\n");
        }).starts_with("bad_log: test.jsonl:2: type is missing"));
  CHECK(make_replay_index(small_header + "{\"tick\":").get_warning() ==
        "test.jsonl:2: the last line is truncated, so it was not played");
  Job cancelled;
  cancelled.cancel();
  CHECK(capture_error([&] { make_replay_index(small_header).create_player_at(0, cancelled); }) ==
        format_error_text(make_cancelled_error()));
}

TEST_CASE("the timeline counts commands and drops where they happen", "[storage]") {
  const Timeline timeline =
      make_replay_index(small_header + format_log_line({0, command::Reset{}}) +
                        format_log_line({1, command::Reset{}}) +
                        format_log_line({1000, command::Rain{.on = true, .rate = 60}}) +
                        format_log_line({1100, command::Pause{true}}) + format_log_line({1999, EndEntry{}}))
          .get_timeline();
  REQUIRE(timeline.ticks_per_bucket == 4);
  REQUIRE(timeline.activity.size() == 500);
  CHECK(timeline.activity[0] == 2);
  CHECK(timeline.activity[1052 / 4] == 4);
  CHECK(std::accumulate(timeline.activity.begin(), timeline.activity.end(), std::uint64_t{0}) == 104);
}

TEST_CASE("a log's last tick is read from its last line", "[storage]") {
  const auto estimate_last_tick = [](const std::string& text) {
    return find_last_tick(make_text_source(text), text.size(), {32, 24});
  };
  CHECK(estimate_last_tick(small_header + "{\"tick\":77,\"type\":\"end\"}\r\n\r\n") == 77);
  CHECK_FALSE(estimate_last_tick(small_header + "{\"tick\":77,"));
  CHECK_FALSE(estimate_last_tick(""));
}

}  // namespace pond::testing
