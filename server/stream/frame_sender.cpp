#include "stream/frame_sender.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "base/metrics.hpp"
#include "base/prefetch.hpp"
#include "codec/bit_stream.hpp"
#include "protocol/server_message.hpp"

namespace pond {
namespace {

using namespace std::chrono_literals;

constexpr DeltaSequence max_backlog_growth = 40;  // frames beyond the window
constexpr Duration repeat_lag_window = 30s;       // a second lag within it selects whole pictures
constexpr Duration min_fallback_duration = 5s;
constexpr Duration max_fallback_duration = 5min;
constexpr std::size_t max_unacknowledged_pictures = 8;   // a slow viewer's limit is 1
constexpr std::size_t max_unannounced_bytes = 16 << 10;  // a larger message is preceded by `incoming`

}  // namespace

FrameSender::FrameSender(std::shared_ptr<Feed> feed, FrameSink& sink, ViewerOptions options,
                         Task on_hello_sent)
    : feed_(std::move(feed)),
      sink_(sink),
      options_(options),
      on_hello_sent_(std::move(on_hello_sent)),
      picture_timer_(feed_->get_loop()) {
  if (options.frames != FrameMode::none) {
    mode_ = get_initial_mode();
    get_metrics().viewers.Increment();
  }
  feed_->add_sender(*this, receives_deltas(mode_));
}

FrameSender::~FrameSender() {
  set_mode(Mode::off);
  feed_->remove_sender(*this);
}

void FrameSender::acknowledge(std::uint64_t count) {
  if (count > window_.get_sent_count()) {
    throw RequestError(ErrorCode::out_of_range,
                       fmt::format("count must be at most the {} binary messages sent, got {}",
                                   window_.get_sent_count(), count));
  }
  window_.acknowledge(count);
  send_pending_frames();
}

void FrameSender::set_watching(bool is_watching) {
  if (is_watching == (mode_ != Mode::off)) return;
  set_mode(is_watching ? get_initial_mode() : Mode::off);
  send_pending_frames();
}

void FrameSender::prioritize() {
  if (!std::exchange(is_prioritized_, true)) feed_->move_to_front(*this);
}

void FrameSender::send_pending_frames() {
  if (!has_sent_hello_) return;
  update_mode();
  if (deferred_text_ && is_ready_for_text()) sink_.send_text(std::exchange(deferred_text_, nullptr));
  if (!sink_.can_send_frames() || !window_.has_capacity()) return;
  switch (mode_) {
    case Mode::awaiting_key_frame: return feed_->has_only_pictures() ? send_picture() : send_key_frame();
    case Mode::deltas: return send_deltas();
    case Mode::pictures: return send_picture();
    case Mode::off:
    case Mode::draining: return;
  }
}

void FrameSender::prefetch() const {
  pond::prefetch(this);
  window_.prefetch();
  sink_.prefetch();
}

void FrameSender::send_hello(const std::vector<SharedText>& messages) {
  if (std::exchange(has_sent_hello_, true)) return;
  for (const SharedText& message : messages) sink_.send_text(message);
  on_hello_sent_();
  send_pending_frames();
}

void FrameSender::send_text(const SharedText& message, DeliveryPolicy policy) {
  if (has_sent_hello_ && (policy == DeliveryPolicy::always || is_ready_for_text())) {
    return sink_.send_text(message);
  }
  if (policy == DeliveryPolicy::latest_only) deferred_text_ = message;
}

void FrameSender::on_stream_restart() {
  if (mode_ == Mode::deltas) set_mode(Mode::awaiting_key_frame);
  send_pending_frames();
}

void FrameSender::on_key_frame_expired() {
  if (mode_ == Mode::awaiting_key_frame) set_mode(Mode::draining);
  send_pending_frames();
}

void FrameSender::set_mode(Mode mode) {
  if (receives_deltas(mode) != receives_deltas(mode_)) {
    feed_->update_delta_viewer_count(receives_deltas(mode));
  }
  if (mode == Mode::draining) {
    is_repeat_lag_ = last_resync_time_ && feed_->get_loop().now() - *last_resync_time_ < repeat_lag_window;
    fallback_duration_ =
        is_repeat_lag_ ? std::clamp(2 * fallback_duration_, min_fallback_duration, max_fallback_duration)
                       : 0s;
  }
  if ((mode == Mode::off) != (mode_ == Mode::off)) {
    get_metrics().viewers.Increment(mode == Mode::off ? -1 : 1);
  }
  mode_ = mode;
  unsent_key_frame_.reset();
  picture_version_ = 0;
  was_picture_still_ = false;
}

void FrameSender::update_mode() {
  if (mode_ == Mode::deltas && detect_lag()) set_mode(Mode::draining);
  const bool is_recovering =
      mode_ == Mode::draining || (mode_ == Mode::pictures && options_.frames != FrameMode::whole);
  if (!is_recovering || !window_.empty()) return;

  const TimePoint now = feed_->get_loop().now();
  if (mode_ == Mode::draining && is_repeat_lag_) {
    retry_deltas_at_ = now + fallback_duration_;
    set_mode(Mode::pictures);
  } else if (mode_ == Mode::draining || was_picture_still_ || now >= retry_deltas_at_) {
    last_resync_time_ = now;
    set_mode(Mode::awaiting_key_frame);
  }
}

/// Returns true if the next delta has left the history, or the backlog exceeds its minimum since the last key
/// frame by more than `max_backlog_growth`. The backlog is not checked while a key frame is unacknowledged.
bool FrameSender::detect_lag() {
  if (next_sequence_ < feed_->get_oldest_sequence()) return true;
  if (unsent_key_frame_ || window_.get_intra_count() > 0) return false;
  const DeltaSequence backlog = feed_->get_next_sequence() - next_sequence_;
  max_backlog_ = std::min(max_backlog_, backlog + max_backlog_growth);
  return backlog > max_backlog_;
}

void FrameSender::send_key_frame() {
  if (window_.get_intra_count() > 0) return;
  const Feed::KeyFrameMessages* key_frame = feed_->get_or_request_key_frame();
  if (key_frame == nullptr) return;
  set_mode(Mode::deltas);
  next_sequence_ = key_frame->next_sequence;
  max_backlog_ = std::numeric_limits<DeltaSequence>::max();
  unsent_key_frame_ = key_frame->final_part;
  if (key_frame->picture_part) {
    send_message({1, key_frame->picture_part->size(), true}, key_frame->picture_part, nullptr);
  }
  if (sink_.can_send_frames()) send_deltas();
}

/// Sends one message: the unsent part of a key frame, then as many deltas as fit in the send window.
void FrameSender::send_deltas() {
  const SharedBytes key_frame = std::exchange(unsent_key_frame_, nullptr);
  SendWindow::Message message;
  if (key_frame) message = {1, key_frame->size(), true};
  const DeltaSequence first_sequence = next_sequence_;
  for (; next_sequence_ < feed_->get_next_sequence() && window_.has_capacity(message); ++next_sequence_) {
    ++message.frame_count;
    message.byte_count += feed_->get_delta(next_sequence_)->size();
  }
  if (message.frame_count == 0) return;

  if (next_sequence_ == first_sequence) return send_message(message, key_frame, nullptr);
  if (next_sequence_ == first_sequence + 1) {
    return send_message(message, key_frame, feed_->get_delta(first_sequence));
  }
  const auto bundle = std::make_shared<codec::Bytes>();
  for (DeltaSequence sequence = first_sequence; sequence < next_sequence_; ++sequence) {
    bundle->insert(bundle->end(), feed_->get_delta(sequence)->begin(), feed_->get_delta(sequence)->end());
  }
  send_message(message, key_frame, bundle);
}

void FrameSender::send_picture() {
  const bool is_slow = mode_ == Mode::pictures && options_.frames != FrameMode::whole;
  if (window_.get_intra_count() >= (is_slow ? 1 : max_unacknowledged_pictures)) return;
  const TimePoint now = feed_->get_loop().now();
  if (now < next_picture_at_) {
    if (!picture_timer_.is_set()) picture_timer_.set(next_picture_at_, [this] { send_pending_frames(); });
    return;
  }
  const WholePicture* picture = feed_->get_or_request_picture(picture_version_);
  if (picture == nullptr) return;

  // Counting from the due time, not the arrival time, keeps the mean rate exact.
  const Duration interval = Duration(1s) / options_.max_pictures_per_second;
  next_picture_at_ = std::max(next_picture_at_ + interval, now + interval / 2);
  picture_version_ = picture->version;
  was_picture_still_ = picture->is_still;
  send_message({1, picture->bytes->size(), true}, picture->bytes, nullptr);
  picture_timer_.set(next_picture_at_, [this] { send_pending_frames(); });
}

void FrameSender::send_message(const SendWindow::Message& message, const SharedBytes& first,
                               const SharedBytes& second) {
  if (message.byte_count > max_unannounced_bytes) {
    sink_.send_text(make_shared_text(format_incoming(message.byte_count)));
  }
  window_.add_message(message);
  sink_.send_frames(first, second);
}

}  // namespace pond
