#include "stream/subscriber_set.hpp"

#include <algorithm>
#include <utility>

namespace pond {
namespace {

void merge_requests(SubscriptionMode& target, const SubscriptionMode& mode) {
  target.deltas = target.deltas || mode.deltas;
  target.hello = target.hello || mode.hello;
  target.key_frame = target.key_frame || mode.key_frame;
  if (!mode.picture_after) return;
  target.picture_after = std::min(*mode.picture_after, target.picture_after.value_or(*mode.picture_after));
}

}  // namespace

void SubscriberSet::update(const SubscriptionPtr& subscription, const SubscriptionMode& mode) {
  SubscriberState& state = subscribers_[subscription];
  if (mode.deltas && !state.pending.deltas && stream_) join_stream(*subscription, state);
  merge_requests(state.pending, mode);
  if (mode.deltas) return;
  state.pending.deltas = state.pending.key_frame = false;
  if (!get_demand().deltas) stop_stream();
}

void SubscriberSet::remove(const SubscriptionPtr& subscription) {
  subscribers_.erase(subscription);
  if (!get_demand().deltas) stop_stream();
}

SubscriptionMode SubscriberSet::get_demand() const {
  SubscriptionMode demand;
  for (const auto& [subscription, state] : subscribers_) merge_requests(demand, state.pending);
  return demand;
}

void SubscriberSet::restart_stream(const RestartEvent& restart) {
  for (auto& [subscription, state] : subscribers_) {
    if (!state.pending.deltas) continue;
    stream_ = restart;
    join_stream(*subscription, state);
  }
}

void SubscriberSet::join_stream(const Subscription& subscription, SubscriberState& state) const {
  state.pending.key_frame = true;
  state.first_sequence = stream_->first_sequence.value_or(0);
  subscription.post_event(*stream_);
}

void SubscriberSet::send_hello(const HelloEvent& hello) {
  for (auto& [subscription, state] : subscribers_) {
    if (std::exchange(state.pending.hello, false)) subscription->post_event(hello);
  }
}

void SubscriberSet::send_delta(const Delta& delta) {
  if (!get_next_sequence()) return;
  stream_->first_sequence = delta.sequence + 1;
  for (const auto& [subscription, state] : subscribers_) {
    if (state.pending.deltas) subscription->post_event(delta);
  }
}

void SubscriberSet::send_key_frame(const KeyFrame& key_frame) {
  if (!get_next_sequence()) return;
  for (auto& [subscription, state] : subscribers_) {
    if (!state.pending.deltas || key_frame.next_sequence < state.first_sequence) continue;
    state.pending.key_frame = false;
    subscription->post_event(key_frame);
  }
}

void SubscriberSet::send_picture(const WholePicture& picture) {
  for (auto& [subscription, state] : subscribers_) {
    if (state.pending.picture_after.value_or(picture.version) >= picture.version) continue;
    state.pending.picture_after.reset();
    subscription->post_event(picture);
  }
}

void SubscriberSet::send_error(const RequestError& error) {
  for (auto& [subscription, state] : subscribers_) state.pending.hello = false;
  broadcast_event(error);
}

}  // namespace pond
