#include "stream/pond_source.hpp"

#include <utility>
#include <vector>

namespace pond {

void PondSource::subscribe(const SubscriptionPtr& subscription, SubscriptionMode mode) {
  const bool is_first_subscriber = !has_subscribers();
  auto& publisher = publishers_[subscription->view];
  if (!publisher) publisher = std::make_shared<ViewPublisher>(state_, subscription->view);
  // Clients that keep reconnecting may never all be unsubscribed at once, so each join retries.
  if (is_first_subscriber || (mode.hello && error_ && is_temporary(error_->get_code()))) {
    on_subscribers_changed();
  }
  if (mode.hello && (error_ || state_.pond != nullptr)) {
    error_ ? subscription->post_event(*error_) : subscription->post_event(make_hello());
    mode.hello = false;
  }
  publisher->get_subscribers().update(subscription, mode);
  publisher->process_pending_requests();
}

void PondSource::unsubscribe(const SubscriptionPtr& subscription) {
  const auto found = publishers_.find(subscription->view);
  if (found == publishers_.end()) return;
  ViewPublisher& publisher = *found->second;
  publisher.get_subscribers().remove(subscription);
  if (!publisher.get_subscribers().empty()) return publisher.process_pending_requests();
  publishers_.erase(found);
  if (!has_subscribers()) on_subscribers_changed();
}

void PondSource::set_pond(const Pond& pond, bool only_pictures) {
  const bool needs_restart = !only_pictures || !state_.has_only_pictures;
  state_.pond = &pond;
  state_.has_only_pictures = only_pictures;
  ++state_.version;
  error_.reset();
  broadcast_changed_settings();
  for (const auto& [view, publisher] : publishers_) {
    SubscriberSet& subscribers = publisher->get_subscribers();
    if (subscribers.get_demand().hello) subscribers.send_hello(make_hello());
    needs_restart ? publisher->reset_stream() : publisher->process_pending_requests();
  }
}

void PondSource::publish_tick(const TickResult& result) {
  const bool has_look_changed = last_settings_.look != state_.pond->get_settings().look;
  if (has_look_changed || result.has_changed_picture()) ++state_.version;
  broadcast_changed_settings();
  encode_views(result);
  for (const auto& [view, publisher] : publishers_) publisher->publish_tick();
}

void PondSource::encode_views(const TickResult& result) {
  if (publishers_.size() < 2 || !get_parallel_for() ||
      size_.get_area() < RoomExecutors::min_large_cell_count) {
    for (const auto& [view, publisher] : publishers_) publisher->encode_tick(result);
    return;
  }
  std::vector<ViewPublisher*> publishers;
  for (const auto& [view, publisher] : publishers_) publishers.push_back(publisher.get());
  get_parallel_for()(static_cast<int>(publishers.size()),
                     [&](int index) { publishers[index]->encode_tick(result); });
}

std::shared_ptr<const Picture> PondSource::get_picture() {
  if (auto cached = picture_.lock(); cached && picture_version_ == state_.version) return cached;
  auto picture = std::make_shared<Picture>();
  shade_picture(*state_.pond, Rect::from_size(size_), *picture);
  picture_ = picture;
  picture_version_ = state_.version;
  return picture;
}

void PondSource::broadcast_text(std::string message, DeliveryPolicy policy) const {
  broadcast_event(TextEvent{make_shared_text(std::move(message)), policy});
}

void PondSource::set_error(const RequestError& error) {
  error_ = error;
  for (const auto& [view, publisher] : publishers_) publisher->get_subscribers().send_error(error);
}

void PondSource::broadcast_changed_settings() {
  const Pond& pond = *state_.pond;
  if (std::exchange(last_settings_, pond.get_settings()) == pond.get_settings()) return;
  broadcast_event(SettingsEvent{pond.get_last_tick(), pond.get_settings()});
}

}  // namespace pond
