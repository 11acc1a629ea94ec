#include "cluster/relay_source.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

namespace pond::cluster {
namespace {

// Two clocks drift by seconds per day. A smaller change than this, in milliseconds, is not broadcast.
constexpr ServerTime min_clock_offset_change{1};

}  // namespace

void RelaySource::subscribe(const SubscriptionPtr& subscription, SubscriptionMode mode) {
  if (error_ && std::exchange(mode.hello, false)) subscription->post_event(*error_);
  ViewId& id = view_ids_[subscription->view];
  if (id == 0) {
    id = ++last_view_id_;
    views_[id] = {id, subscription->view, {}};
  }
  ViewState& view = views_.at(id);
  view.subscribers.update(subscription, mode);
  send_subscribe(view, mode);
}

void RelaySource::unsubscribe(const SubscriptionPtr& subscription) {
  const auto found = view_ids_.find(subscription->view);
  if (found == view_ids_.end()) return;
  ViewState& view = views_.at(found->second);
  view.subscribers.remove(subscription);
  if (!view.subscribers.empty()) return send_subscribe(view, {});
  send_message(to_owner::Unsubscribe{view.id});
  views_.erase(found->second);
  view_ids_.erase(found);
}

void RelaySource::set_channel(const std::shared_ptr<PeerChannel>& channel) {
  channel_ = channel;
  version_base_ = max_version_;
  owner_clock_.reset();
  for (auto& [id, view] : views_) {
    view.subscribers.stop_stream();
    view.has_stale_settings = true;
    send_subscribe(view, {.hello = true, .picture_after = view.subscribers.get_demand().picture_after});
  }
}

void RelaySource::handle_view_event(const to_relay::ViewEvent& message) {
  const auto found = views_.find(message.view_id);
  if (found == views_.end()) return;
  std::visit([&](const auto& event) { this->handle_event(found->second, event); }, message.event);
}

void RelaySource::set_clock_offset(ServerTime offset) {
  if (std::chrono::abs(offset - clock_offset_) < min_clock_offset_change) return;
  clock_offset_ = offset;
  if (!owner_clock_) return;
  for (const auto& [id, view] : views_) view.subscribers.broadcast_event(get_local_clock());
}

void RelaySource::set_error(const RequestError& error) {
  error_ = error;
  for (auto& [id, view] : views_) view.subscribers.send_error(error);
}

void RelaySource::handle_event(ViewState& view, HelloEvent hello) {
  if (hello.clock) {
    owner_clock_ = hello.clock;
    hello.clock = get_local_clock();
  }
  if (std::exchange(view.has_stale_settings, false)) {
    // A client receives `hello` only once, so existing viewers get its content as updates.
    view.subscribers.broadcast_event(hello.state);
    if (hello.clock) view.subscribers.broadcast_event(*hello.clock);
  }
  view.subscribers.send_hello(hello);
}

void RelaySource::handle_event(ViewState& view, const ClockEvent& clock) {
  owner_clock_ = clock;
  view.subscribers.broadcast_event(get_local_clock());
}

void RelaySource::handle_event(ViewState& view, const Delta& delta) {
  const DeltaSequence expected = view.subscribers.get_next_sequence().value_or(delta.sequence);
  if (delta.sequence != expected) {
    throw std::runtime_error(fmt::format("delta sequence must be {}, got {}", expected, delta.sequence));
  }
  view.subscribers.send_delta(delta);
}

void RelaySource::handle_event(ViewState& view, const KeyFrame& key_frame) {
  view.subscribers.send_key_frame(key_frame);
  // It is too old for a feed that joined the stream while it was being encoded.
  if (view.subscribers.get_demand().key_frame) send_subscribe(view, {.key_frame = true});
}

void RelaySource::handle_event(ViewState& view, WholePicture picture) {
  picture.version += version_base_;
  max_version_ = std::max(max_version_, picture.version);
  view.subscribers.send_picture(picture);
  if (const auto version = view.subscribers.get_demand().picture_after) {
    send_subscribe(view, {.picture_after = version});
  }
}

/// Sends the requests in `mode` to the owner, with `deltas` set for all of the view's subscribers.
void RelaySource::send_subscribe(const ViewState& view, SubscriptionMode mode) const {
  mode.deltas = view.subscribers.get_demand().deltas;
  mode.key_frame = mode.key_frame && view.subscribers.is_streaming();  // otherwise the restart brings one
  if (mode.picture_after) *mode.picture_after -= std::min(*mode.picture_after, version_base_);
  send_message(to_owner::Subscribe{view.id, view.rect, mode});
}

void RelaySource::send_message(const to_owner::Message& message) const {
  if (const auto channel = channel_.lock()) channel->send(encode_message(message).head);
}

}  // namespace pond::cluster
