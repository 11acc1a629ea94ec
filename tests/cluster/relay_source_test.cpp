#include "cluster/relay_source.hpp"

#include "stream/event_recorder.hpp"
#include "support/catch.hpp"
#include "support/manual_event_loop.hpp"

namespace pond::testing {

TEST_CASE("a new owner's hello reaches existing viewers as settings and a local clock", "[relay_source]") {
  ManualEventLoop loop;
  const auto recorder = EventRecorder::create(loop);
  cluster::RelaySource source(loop, {16, 16});
  source.subscribe(recorder->subscription, {.hello = true});
  source.set_clock_offset(ServerTime(100));
  source.handle_view_event({1, HelloEvent{{5, {}}, ClockEvent{6, ServerTime(150)}}});
  source.set_channel(nullptr);
  source.set_clock_offset(ServerTime(-20));
  source.handle_view_event({1, HelloEvent{{8, {}}, ClockEvent{9, ServerTime(180)}}});
  loop.advance();

  REQUIRE(recorder->events.size() == 3);
  CHECK(std::get<HelloEvent>(recorder->events[0]).clock->due_time.count() == 50);
  CHECK(std::get<SettingsEvent>(recorder->events[1]).tick == 8);
  CHECK(std::get<ClockEvent>(recorder->events[2]).due_time.count() == 200);
}

TEST_CASE("a relay rejects a delta that is out of sequence", "[relay_source]") {
  ManualEventLoop loop;
  const auto recorder = EventRecorder::create(loop);
  cluster::RelaySource source(loop, {16, 16});
  source.subscribe(recorder->subscription, {.deltas = true});
  source.handle_view_event({1, RestartEvent{3}});
  source.handle_view_event({1, Delta{nullptr, 3}});
  CHECK_THROWS_WITH(source.handle_view_event({1, Delta{nullptr, 5}}), "delta sequence must be 4, got 5");
}

}  // namespace pond::testing
