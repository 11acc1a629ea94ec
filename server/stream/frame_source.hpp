#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "async/event_loop.hpp"
#include "sim/geometry.hpp"
#include "stream/stream_event.hpp"
#include "stream/tile_quota.hpp"

namespace pond {

/// Receives the events of one view, in order: a `Feed`, or a relay on another server.
class FrameSubscriber {
 public:
  virtual ~FrameSubscriber() = default;

  virtual void on_event(const StreamEvent& event) = 0;
};

/// A source's reference to a subscriber, which may be on another thread and may have been destroyed.
struct Subscription {
  EventLoop& loop;
  Rect view;
  std::weak_ptr<FrameSubscriber> subscriber;

  /// Delivers `event`, an alternative of `StreamEvent`, on the subscriber's thread.
  template <class Event>
  void post_event(Event event) const {
    post_to(loop, subscriber, [event = std::move(event)](FrameSubscriber& target) mutable {
      target.on_event(std::move(event));
    });
  }
};
using SubscriptionPtr = std::shared_ptr<const Subscription>;

/// What a subscriber requests. `deltas` replaces its previous value. Each other field adds a request that is
/// pending until one event answers it.
struct SubscriptionMode {
  bool deltas = false;  // enabling it starts with a `RestartEvent`, and implies `key_frame`
  bool hello = false;
  bool key_frame = false;                         // ignored without `deltas`
  std::optional<PictureVersion> picture_after{};  // requests a `WholePicture` with a greater version
};

/// Produces a pond's frames. It belongs to the thread of `get_loop()`; only the four getters below are
/// thread-safe.
class FrameSource {
 public:
  virtual ~FrameSource() = default;

  virtual EventLoop& get_loop() const = 0;
  virtual Size get_size() const = 0;
  virtual TileQuota& get_tile_quota() = 0;

  /// While the pond loads, returns the fraction that is done.
  virtual double get_load_progress() const { return 0; }

  /// Adds `subscription` if it is new, and applies `mode` to it.
  virtual void subscribe(const SubscriptionPtr& subscription, SubscriptionMode mode) = 0;

  /// Ignores an unknown `subscription`.
  virtual void unsubscribe(const SubscriptionPtr& subscription) = 0;
};

/// Calls `subscribe` on the source's thread. Thread-safe.
inline void post_subscribe(const std::shared_ptr<FrameSource>& source, const SubscriptionPtr& subscription,
                           const SubscriptionMode& mode) {
  source->get_loop().post([=] { source->subscribe(subscription, mode); });
}

/// Calls `unsubscribe` on the source's thread. Thread-safe.
inline void post_unsubscribe(const std::shared_ptr<FrameSource>& source,
                             const SubscriptionPtr& subscription) {
  source->get_loop().post([=] { source->unsubscribe(subscription); });
}

}  // namespace pond
