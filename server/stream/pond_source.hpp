#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/request_error.hpp"
#include "stream/frame_source.hpp"
#include "stream/view_publisher.hpp"

namespace pond {

/// A source that simulates its own pond. This class publishes the pond, and a subclass runs its ticks. On the
/// thread of `get_loop()`.
class PondSource : public FrameSource {
 public:
  EventLoop& get_loop() const final { return state_.loop; }
  Size get_size() const final { return size_; }
  TileQuota& get_tile_quota() final { return tile_quota_; }

  void subscribe(const SubscriptionPtr& subscription, SubscriptionMode mode) final;
  void unsubscribe(const SubscriptionPtr& subscription) final;

  /// The exact picture of the current pond. It is shaded once for all callers that hold it concurrently.
  std::shared_ptr<const Picture> get_picture();

  /// Sends a text message to every viewer.
  void broadcast_text(std::string message, DeliveryPolicy policy = DeliveryPolicy::always) const;

 protected:
  PondSource(EventLoop& loop, SourceExecutors executors, Size size)
      : state_{loop, std::move(executors)}, size_(size), tile_quota_(size, state_.executors.reserve_cells) {}

  /// Sets the pond to publish, and restarts every stream. `pond` must stay valid until the next call.
  void set_pond(const Pond& pond, bool only_pictures = false);

  /// Publishes the tick that the pond just ran.
  void publish_tick(const TickResult& result);

  /// Sends a `TextEvent`, `SettingsEvent` or `ClockEvent` to every subscriber.
  template <class Event>
  void broadcast_event(const Event& event) const {
    for (const auto& [view, publisher] : publishers_) publisher->get_subscribers().broadcast_event(event);
  }

  /// Disconnects current and future viewers with `error`, until it is cleared or a pond is set.
  void set_error(const RequestError& error);
  void clear_error() { error_.reset(); }

  const ParallelFor& get_parallel_for() const { return state_.executors.parallel; }
  JobExecutor* get_job_executor() const { return state_.executors.jobs; }
  bool has_subscribers() const { return !publishers_.empty(); }

  /// Called when the first subscriber is added or the last is removed, and when a viewer joins after a
  /// temporary error.
  virtual void on_subscribers_changed() = 0;

  /// Not called until a pond is set.
  virtual HelloEvent make_hello() = 0;

 private:
  void encode_views(const TickResult& result);
  void broadcast_changed_settings();

  SourceState state_;
  Size size_;
  TileQuota tile_quota_;
  std::map<Rect, std::shared_ptr<ViewPublisher>> publishers_;
  PondSettings last_settings_;  // as last broadcast
  std::optional<RequestError> error_;
  std::weak_ptr<const Picture> picture_;
  PictureVersion picture_version_ = 0;
};

}  // namespace pond
