#pragma once

#include <map>
#include <optional>

#include "stream/frame_source.hpp"

namespace pond {

/// The subscribers of one view and their pending requests. It decides who receives each event. It belongs to
/// the source's thread.
class SubscriberSet {
 public:
  /// Adds `subscription` if it is new, and applies `mode`. Enabling deltas joins a stream that is running.
  void update(const SubscriptionPtr& subscription, const SubscriptionMode& mode);
  void remove(const SubscriptionPtr& subscription);
  bool empty() const { return subscribers_.empty(); }

  /// The union of all pending requests, with the minimum `picture_after`.
  SubscriptionMode get_demand() const;

  /// Starts a stream for all who have deltas enabled. It runs until `stop_stream`, or until nobody has.
  void restart_stream(const RestartEvent& restart);
  void stop_stream() { stream_.reset(); }
  bool is_streaming() const { return stream_.has_value(); }

  /// The sequence number that the next delta must have. Empty unless a stream of deltas is running.
  std::optional<DeltaSequence> get_next_sequence() const {
    return stream_ ? stream_->first_sequence : std::nullopt;
  }

  // Each sends the event to those who requested it.
  void send_hello(const HelloEvent& hello);
  void send_delta(const Delta& delta);
  void send_picture(const WholePicture& picture);

  /// Sends `key_frame` to all who have its following deltas, so that they can cache it for their next viewer.
  void send_key_frame(const KeyFrame& key_frame);

  /// Sends `error` to all. It answers their hello requests.
  void send_error(const RequestError& error);

  template <class Event>
  void broadcast_event(const Event& event) const {
    for (const auto& [subscription, state] : subscribers_) subscription->post_event(event);
  }

 private:
  struct SubscriberState {
    SubscriptionMode pending;
    DeltaSequence first_sequence = 0;  // the first delta that it was sent since its last restart
  };

  void join_stream(const Subscription& subscription, SubscriberState& state) const;

  std::map<SubscriptionPtr, SubscriberState> subscribers_;
  std::optional<RestartEvent> stream_;  // for a subscriber that joins the stream now
};

}  // namespace pond
