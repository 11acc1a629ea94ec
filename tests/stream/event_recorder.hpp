#pragma once

#include <memory>
#include <vector>

#include "stream/frame_source.hpp"

namespace pond::testing {

/// A subscriber that stores its events.
struct EventRecorder final : FrameSubscriber {
  static std::shared_ptr<EventRecorder> create(EventLoop& loop) {
    auto recorder = std::make_shared<EventRecorder>();
    recorder->subscription =
        std::make_shared<const Subscription>(Subscription{loop, {0, 0, 16, 16}, recorder});
    return recorder;
  }

  void on_event(const StreamEvent& event) override { events.push_back(event); }

  SubscriptionPtr subscription;
  std::vector<StreamEvent> events;
};

}  // namespace pond::testing
