#include "stream/feed.hpp"

#include "room/room_fixture.hpp"
#include "support/catch.hpp"

namespace pond::testing {

TEST_CASE("a feed discards queued frames when its only viewer pauses and resumes", "[feed]") {
  using namespace std::chrono_literals;
  RoomFixture fixture;
  ManualEventLoop feed_loop;  // separate from the room's, so that frames queue between them
  FeedRegistry feeds(feed_loop);
  std::shared_ptr<Feed> feed =
      feeds.get_or_create(fixture.room->source, Rect::from_size(fixture.room->source->get_size()));
  const auto run_both_loops = [&] {
    for (int i = 0; i < 10; ++i) {
      fixture.run_for(10ms);
      feed_loop.advance(10ms);
    }
  };
  auto client = std::make_unique<SimulatedClient>(feed, ClientConditions{}, ViewerOptions{},
                                                  [](const Picture& /*picture*/) {});
  fixture.start_rain();
  run_both_loops();

  fixture.run_for(100ms);
  client->get_sender().set_watching(false);
  client->get_sender().set_watching(true);
  feed_loop.advance();
  CHECK(feed->get_oldest_sequence() == feed->get_next_sequence());

  const std::size_t delta_count = client->delta_count;
  run_both_loops();
  CHECK(client->key_frame_count == 2);
  CHECK(client->delta_count > delta_count);
}

}  // namespace pond::testing
