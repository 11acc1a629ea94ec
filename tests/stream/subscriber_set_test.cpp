#include "stream/subscriber_set.hpp"

#include "stream/event_recorder.hpp"
#include "support/catch.hpp"
#include "support/manual_event_loop.hpp"

namespace pond::testing {

TEST_CASE("a key frame stays requested for a subscriber that lacks its following deltas",
          "[subscriber_set]") {
  ManualEventLoop loop;
  const auto early = EventRecorder::create(loop);
  const auto late = EventRecorder::create(loop);
  SubscriberSet subscribers;
  subscribers.update(early->subscription, {.deltas = true});
  subscribers.restart_stream({5});
  subscribers.send_delta({nullptr, 5});
  subscribers.update(late->subscription, {.deltas = true});

  subscribers.send_key_frame({nullptr, 5});
  loop.advance();
  CHECK(std::holds_alternative<KeyFrame>(early->events.back()));
  CHECK(std::get<RestartEvent>(late->events.back()).first_sequence == 6U);
  CHECK(subscribers.get_demand().key_frame);

  subscribers.send_key_frame({nullptr, 6});
  CHECK(!subscribers.get_demand().key_frame);

  subscribers.remove(early->subscription);
  CHECK(subscribers.is_streaming());
  subscribers.update(late->subscription, {});
  CHECK(!subscribers.is_streaming());
}

}  // namespace pond::testing
