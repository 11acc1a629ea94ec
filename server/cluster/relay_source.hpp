#pragma once

#include <map>
#include <memory>
#include <optional>

#include "cluster/peer_channel.hpp"
#include "cluster/peer_messages.hpp"
#include "stream/frame_source.hpp"
#include "stream/subscriber_set.hpp"

namespace pond::cluster {

/// The frames of a pond that runs on the room's owner. It subscribes to each view once for all local feeds,
/// and keeps them subscribed when the channel is replaced. On its relay's thread.
class RelaySource final : public FrameSource {
 public:
  RelaySource(EventLoop& loop, Size size) : loop_(loop), size_(size), tile_quota_(size) {}

  EventLoop& get_loop() const override { return loop_; }
  Size get_size() const override { return size_; }
  TileQuota& get_tile_quota() override { return tile_quota_; }
  double get_load_progress() const override { return load_progress_; }
  void set_load_progress(double fraction) { load_progress_ = fraction; }

  void subscribe(const SubscriptionPtr& subscription, SubscriptionMode mode) override;
  void unsubscribe(const SubscriptionPtr& subscription) override;

  /// Subscribes to every view again on `channel`, which is null while the relay is disconnected.
  void set_channel(const std::shared_ptr<PeerChannel>& channel);

  /// Forwards an event from the owner. Throws if a delta is out of sequence.
  void handle_view_event(const to_relay::ViewEvent& message);

  /// `offset` is the owner's clock minus the local clock. Clients receive times on the local clock.
  void set_clock_offset(ServerTime offset);

  /// Disconnects current and future viewers with `error`.
  void set_error(const RequestError& error);

 private:
  struct ViewState {
    ViewId id = 0;
    Rect rect;
    SubscriberSet subscribers;
    bool has_stale_settings = false;  // its viewers received them from an earlier owner
  };

  void handle_event(ViewState& view, HelloEvent hello);
  void handle_event(ViewState& view, const ClockEvent& clock);
  void handle_event(ViewState& view, const KeyFrame& key_frame);
  void handle_event(ViewState& view, WholePicture picture);
  static void handle_event(ViewState& view, const SettingsEvent& event) {
    view.subscribers.broadcast_event(event);
  }
  static void handle_event(ViewState& view, const TextEvent& event) {
    view.subscribers.broadcast_event(event);
  }
  static void handle_event(ViewState& view, const RestartEvent& event) {
    view.subscribers.restart_stream(event);
  }
  static void handle_event(ViewState& view, const RequestError& error) { view.subscribers.send_error(error); }
  static void handle_event(ViewState& view, const Delta& delta);

  void send_subscribe(const ViewState& view, SubscriptionMode mode) const;
  void send_message(const to_owner::Message& message) const;
  ClockEvent get_local_clock() const { return {owner_clock_->tick, owner_clock_->due_time - clock_offset_}; }

  EventLoop& loop_;
  Size size_;
  TileQuota tile_quota_;
  std::atomic<double> load_progress_ = 0;
  std::weak_ptr<PeerChannel> channel_;
  std::map<ViewId, ViewState> views_;
  std::map<Rect, ViewId> view_ids_;
  ViewId last_view_id_ = 0;
  std::optional<RequestError> error_;

  // Each owner numbers its pictures from 1, but local versions must only increase.
  PictureVersion version_base_ = 0;
  PictureVersion max_version_ = 0;

  ServerTime clock_offset_{};
  std::optional<ClockEvent> owner_clock_;  // the latest, on the owner's clock
};

}  // namespace pond::cluster
