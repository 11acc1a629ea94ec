#include "replay/replay_registry.hpp"
#include "scenes/codec_harness.hpp"
#include "stream/simulated_client.hpp"
#include "support/catch.hpp"
#include "support/manual_event_loop.hpp"

namespace pond::testing {
namespace {

using namespace std::chrono_literals;

/// Ten seconds of rain, an idle hour, and one more splash.
constexpr std::string_view rain_and_idle_log = R"({"format":"pond-log","version":1,"width":40,"height":30}
{"tick":0,"type":"rain","on":true,"rate":60}
{"tick":600,"type":"rain","on":false}
{"tick":216000,"type":"splash","x":20,"y":15}
{"tick":216060,"type":"end"}
)";

struct ReplayFixture {
  ReplayFixture() {
    // One line at a time, so that playing reads too.
    const auto read_line = [this](std::uint64_t offset, std::span<char> buffer) {
      if (is_store_down) throw RequestError(ErrorCode::not_stored, "the store is unavailable");
      const std::string_view remaining = rain_and_idle_log.substr(offset);
      return remaining.substr(0, remaining.find('\n') + 1).copy(buffer.data(), buffer.size());
    };
    replays.open({{read_line}, "log", {"room", metadata}, 0},
                 [&](const Result<ReplayRegistry::OpenResult>& opened) { id = opened->id; });
    loop.advance();
  }

  ~ReplayFixture() { loop.advance(1s); }

  std::unique_ptr<SimulatedClient> add_viewer() {
    const auto source = replays.get_source(id);
    return std::make_unique<SimulatedClient>(feeds.get_or_create(source, Rect::from_size(source->get_size())),
                                             ClientConditions{}, ViewerOptions{},
                                             [](const Picture& /*picture*/) {});
  }

  void update_playback(const message::Playback& request, Duration wait_duration = 100ms) {
    replays.get_source(id)->update_playback(request);
    loop.advance(wait_duration);
  }

  bool is_store_down = false;
  SharedMetadata metadata = std::make_shared<const RoomMetadata>();
  ManualEventLoop loop;
  ReplayRegistry replays{{loop, loop, {loop, {}, &loop}}};
  FeedRegistry feeds{loop};
  std::string id;
};

Picture render_without_seeking(Tick tick) {
  LogPlayer player(LogReader(make_text_source(std::string(rain_and_idle_log)), "log"));
  while (player.get_pond().get_next_tick() <= tick) player.run_tick();
  Picture picture;
  shade_picture(player.get_pond(), Rect::from_size(player.get_pond().get_size()), picture);
  return picture;
}

Tick get_playback_tick(const SimulatedClient& client) {
  return client.get_messages_of_type("playback").back()["tick"].get<Tick>();
}

}  // namespace

TEST_CASE("a seek sends the exact picture to every viewer of a replay", "[replay]") {
  ReplayFixture fixture;
  const auto first = fixture.add_viewer();
  const auto second = fixture.add_viewer();
  for (const Tick tick : {300, 301, 5, 216'010}) {
    fixture.update_playback({.tick = tick});
    CHECK(get_playback_tick(*second) == tick);
    CHECK(get_max_difference(first->get_picture(), render_without_seeking(tick)) == 0);
    CHECK(get_max_difference(second->get_picture(), first->get_picture()) == 0);
  }
  CHECK(first->get_messages_of_type("timeline").at(0)["last_tick"] == 216'060);
}

TEST_CASE("a slow seek is cancelled 500 ms after its start if a later one waits", "[replay]") {
  struct HeldJobs final : JobExecutor {
    void start_job(JobPtr job, Task task) override { started.emplace_back(std::move(job), std::move(task)); }
    std::vector<std::pair<JobPtr, Task>> started;
  } jobs;
  ManualEventLoop loop;
  Job open_job;
  const std::string text(rain_and_idle_log);
  const auto index = std::make_shared<const ReplayIndex>(
      LogSnapshot{make_text_source(text), text.size()}, "log", ReplayIndex::OversizePolicy::reject, open_job);
  const auto source =
      std::make_shared<ReplaySource>(loop, SourceExecutors{loop, {}, &jobs}, index, PlaybackState{}, "");
  source->update_playback({.tick = 500});
  loop.advance(200ms);
  source->update_playback({.tick = 5});
  loop.advance(200ms);
  CHECK(!jobs.started.at(0).first->is_cancelled());
  loop.advance(200ms);
  CHECK(jobs.started.at(0).first->is_cancelled());
}

TEST_CASE("a replay with a large pond or a slow tick plays on its own loop", "[replay]") {
  ManualEventLoop loop;
  ManualEventLoop slow_loop;
  ReplayRegistry replays{{loop, slow_loop, {loop, {}, &loop}}};
  const auto is_slow = [&](Size size, Tick ticks_between_commands) {
    std::string text = format_log_header({size});
    for (Tick index = 0; index < 200; ++index) {
      text += format_log_line({index * ticks_between_commands, command::Clear{}});
    }
    const std::string id = std::to_string(size.width + ticks_between_commands);
    replays.open_looping_replay(id, {make_text_source(text), text.size()}, "log");
    return &replays.get_source(id)->get_loop() == &slow_loop;
  };
  CHECK(!is_slow({300, 300}, 1));
  CHECK(is_slow({300, 300}, 0));
  CHECK(is_slow({1024, 512}, 1));
}

TEST_CASE("a replay plays at the requested speed", "[replay]") {
  ReplayFixture fixture;
  const auto client = fixture.add_viewer();
  fixture.loop.advance(100ms);
  const double speed = GENERATE(0.25, 1.0, 2.0, 16.0);
  fixture.update_playback({.playing = true, .speed = speed}, 500ms);
  const Tick shown_tick = client->get_picture().tick;
  CHECK(std::abs(static_cast<double>(shown_tick) - 30 * speed) <= 1 + 3 * speed);
  CHECK(get_max_difference(client->get_picture(), render_without_seeking(shown_tick)) <= 1);
}

TEST_CASE("a replay skips idle intervals, and at its end stops or loops", "[replay]") {
  ReplayFixture fixture;
  const auto client = fixture.add_viewer();
  const bool is_looping = GENERATE(false, true);
  fixture.update_playback({.playing = true, .tick = 5000, .loop = is_looping, .skip_idle = true}, 500ms);
  CHECK(client->get_picture().tick > 216'000);
  fixture.loop.advance(1s);
  CHECK(client->get_messages_of_type("playback").back()["playing"] == is_looping);
  CHECK((is_looping ? client->get_picture().tick < 60 : client->get_picture().tick == 216'060));
}

TEST_CASE("a replay retries during a store outage, and continues with the exact picture", "[replay]") {
  ReplayFixture fixture;
  const auto client = fixture.add_viewer();
  fixture.update_playback({.playing = true, .tick = 550});
  fixture.is_store_down = true;
  fixture.loop.advance(30s);
  CHECK(client->get_picture().tick == 599);
  fixture.is_store_down = false;
  fixture.loop.advance(1s);
  CHECK(!client->disconnect_error);
  CHECK(client->get_picture().tick > 610);
  CHECK(get_max_difference(client->get_picture(), render_without_seeking(client->get_picture().tick)) <= 1);
}

TEST_CASE("a history neither plays nor seeks while its room's metadata is unavailable", "[replay]") {
  ReplayFixture fixture;
  const auto client = fixture.add_viewer();
  fixture.update_playback({.playing = true});
  fixture.replays.suspend_room_histories("room");
  fixture.loop.advance(100ms);
  const Tick suspended_tick = client->get_picture().tick;
  fixture.loop.advance(1s);
  fixture.update_playback({.tick = 300}, 1s);
  CHECK(client->get_picture().tick == suspended_tick);
  fixture.replays.apply_metadata("room", fixture.metadata);
  fixture.loop.advance(1s);
  CHECK(client->get_picture().tick > 300);
}

TEST_CASE("a replay without viewers for 24 hours is closed", "[replay]") {
  ReplayFixture fixture;
  auto client = fixture.add_viewer();
  fixture.loop.advance(48h);
  fixture.replays.close_idle_replays();
  client.reset();
  fixture.loop.advance(23h);
  fixture.replays.close_idle_replays();
  CHECK_NOTHROW(fixture.replays.get_source(fixture.id));
  fixture.loop.advance(25h);
  fixture.replays.close_idle_replays();
  CHECK_THROWS_AS(fixture.replays.get_source(fixture.id), RequestError);
}

}  // namespace pond::testing
