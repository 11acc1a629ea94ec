#include "stream/feed.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "codec/frame.hpp"
#include "protocol/server_message.hpp"
#include "stream/frame_sender.hpp"

namespace pond {
namespace {

// Covers the deltas that accumulate while a key frame is sent over a slow connection.
constexpr std::size_t max_history_frames = 10 * ticks_per_second;

// New viewers share a key frame until it is this many deltas old.
constexpr DeltaSequence max_key_frame_age = 30;

/// About the size of two key frames. Above that, a new key frame is cheaper than the backlog.
std::size_t get_max_history_bytes(Rect view) {
  return (256 << 10) + 3 * view.get_size().get_area();
}

Feed::KeyFrameMessages split_key_frame(const KeyFrame& key_frame) {
  constexpr std::size_t max_unsplit_bytes = 32 << 10;
  const codec::Bytes& bytes = *key_frame.bytes;
  if (bytes.size() <= max_unsplit_bytes) return {nullptr, key_frame.bytes, key_frame.next_sequence};
  codec::ByteSpan motion = bytes;
  codec::parse_next_frame(motion);
  if (motion.empty()) return {nullptr, key_frame.bytes, key_frame.next_sequence};  // still water
  const auto motion_start = bytes.end() - std::ssize(motion);
  return {std::make_shared<const codec::Bytes>(bytes.begin(), motion_start),
          std::make_shared<const codec::Bytes>(motion_start, bytes.end()), key_frame.next_sequence};
}

SharedText serialize_clock(const ClockEvent& clock) {
  return make_shared_text(format_clock(clock.tick, clock.due_time));
}

}  // namespace

Feed::~Feed() {
  post_unsubscribe(source_, subscription_);
}

void Feed::on_event(const StreamEvent& event) {
  std::visit([this](const auto& alternative) { handle_event(alternative); }, event);
}

void Feed::handle_event(const HelloEvent& hello) {
  requested_.hello = false;
  std::vector messages = {
      make_shared_text(format_hello(source_->get_size(), hello.state.tick, hello.state.settings))};
  if (hello.clock) messages.push_back(serialize_clock(*hello.clock));
  messages.insert(messages.end(), hello.extra_messages.begin(), hello.extra_messages.end());
  for (FrameSender* sender : senders_) sender->send_hello(messages);
}

void Feed::handle_event(const SettingsEvent& settings) {
  handle_event(TextEvent{make_shared_text(format_settings(settings.tick, settings.settings))});
}

void Feed::handle_event(const ClockEvent& clock) {
  handle_event(TextEvent{serialize_clock(clock)});
}

void Feed::handle_event(const TextEvent& message) {
  for (FrameSender* sender : senders_) sender->send_text(message.text, message.policy);
}

void Feed::handle_event(const RequestError& error) {
  requested_.hello = false;
  for (FrameSender* sender : senders_) sender->disconnect(error);
}

void Feed::handle_event(const RestartEvent& restart) {
  if (delta_viewer_count_ == 0) return;
  clear_history();
  is_streaming_ = true;
  next_sequence_ = restart.first_sequence.value_or(0);
  has_only_pictures_ = !restart.first_sequence;
  for (FrameSender* sender : senders_) sender->on_stream_restart();
}

void Feed::handle_event(const Delta& delta) {
  if (!is_streaming_ || delta.sequence != next_sequence_) return;
  history_bytes_ += delta.bytes->size();
  history_.push_back(delta.bytes);
  ++next_sequence_;
  while (history_.size() > max_history_frames ||
         (history_.size() > 1 && history_bytes_ > get_max_history_bytes(subscription_->view))) {
    history_bytes_ -= history_.front()->size();
    history_.pop_front();
  }
  // A still pond's key frame is small, so a new one is cheaper than the cached one.
  if (key_frame_ && (delta.is_still || key_frame_->next_sequence < get_oldest_sequence() ||
                     next_sequence_ - key_frame_->next_sequence > max_key_frame_age)) {
    key_frame_.reset();
  }
  flush_senders();
}

void Feed::handle_event(const KeyFrame& key_frame) {
  if (!is_streaming_) return;
  requested_.key_frame = false;
  if (key_frame.next_sequence >= get_oldest_sequence()) {
    key_frame_ = split_key_frame(key_frame);
    return flush_senders();
  }
  // The history overflowed while the key frame was encoded, so another request would expire too.
  for (FrameSender* sender : senders_) sender->on_key_frame_expired();
}

void Feed::handle_event(const WholePicture& picture) {
  requested_.picture_after.reset();
  current_picture_ = &picture;
  flush_senders();
  current_picture_ = nullptr;
}

void Feed::add_sender(FrameSender& sender, bool receives_deltas) {
  senders_.push_back(&sender);
  if (receives_deltas) ++delta_viewer_count_;
  send_request({.hello = !std::exchange(requested_.hello, true)});
}

void Feed::remove_sender(FrameSender& sender) {
  std::erase(senders_, &sender);
}

void Feed::move_to_front(FrameSender& sender) {
  const auto position = std::find(senders_.begin(), senders_.end(), &sender);
  std::rotate(senders_.begin(), position, position + 1);
}

void Feed::update_delta_viewer_count(bool is_added) {
  is_added ? ++delta_viewer_count_ : --delta_viewer_count_;
  send_request({});
}

const Feed::KeyFrameMessages* Feed::get_or_request_key_frame() {
  if (key_frame_) return &*key_frame_;
  send_request({.key_frame = !std::exchange(requested_.key_frame, true)});
  return nullptr;
}

const WholePicture* Feed::get_or_request_picture(PictureVersion known_version) {
  if (current_picture_ != nullptr && current_picture_->version > known_version) return current_picture_;
  if (!requested_.picture_after || known_version < *requested_.picture_after) {
    requested_.picture_after = known_version;
    send_request({.picture_after = known_version});
  }
  return nullptr;
}

/// Fills in `mode.deltas`, and posts `mode` unless it changes nothing.
void Feed::send_request(SubscriptionMode mode) {
  mode.deltas = delta_viewer_count_ > 0;
  if (std::exchange(requested_.deltas, mode.deltas) != mode.deltas) {
    clear_history();
    is_streaming_ = false;
    mode.key_frame = mode.deltas;
  } else if (!mode.hello && !mode.key_frame && !mode.picture_after) {
    return;
  }
  post_subscribe(source_, subscription_, mode);
}

void Feed::clear_history() {
  history_.clear();
  history_bytes_ = 0;
  key_frame_.reset();
  requested_.key_frame = true;  // every restart is followed by one
  has_only_pictures_ = false;
}

// The kernel's send path evicts senders from the CPU cache. Prefetching a batch overlaps those cache misses,
// which a system call between them would prevent.
void Feed::flush_senders() {
  constexpr std::size_t batch_size = 16;
  for (std::size_t offset = 0; offset < senders_.size(); offset += batch_size) {
    const auto batch = std::span(senders_).subspan(offset, std::min(batch_size, senders_.size() - offset));
    for (const FrameSender* sender : batch) sender->prefetch();
    for (FrameSender* sender : batch) sender->send_pending_frames();
  }
}

std::shared_ptr<Feed> FeedRegistry::get_or_create(const std::shared_ptr<FrameSource>& source, Rect view) {
  const std::pair<const FrameSource*, Rect> key(source.get(), view);
  if (const auto existing = feeds_.find(key); existing != feeds_.end()) return existing->second.lock();
  std::shared_ptr<Feed> feed(new Feed(loop_, source, source->get_tile_quota().acquire_permit(view)),
                             [this, key](Feed* unused) {
                               feeds_.erase(key);
                               delete unused;
                             });
  feeds_[key] = feed;
  feed->subscription_ = std::make_shared<const Subscription>(Subscription{loop_, view, feed});
  return feed;
}

}  // namespace pond
