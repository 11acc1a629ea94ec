#include "stream/view_publisher.hpp"

#include <utility>

#include "async/run_on.hpp"
#include "base/metrics.hpp"
#include "base/result.hpp"
#include "codec/key_frame.hpp"
#include "codec/whole_picture.hpp"

namespace pond {

template <class Encode, class Frame>
void ViewPublisher::compress_frame(Encode encode_frame, bool ViewPublisher::*is_busy,
                                   void (ViewPublisher::*on_encoded)(const Frame&)) {
  this->*is_busy = true;
  const ResultCallback<Frame> callback = [=, self = weak_from_this(),
                                          &loop = source_.loop](const Result<Frame>& frame) {
    post_to(loop, self, [=](ViewPublisher& publisher) {
      publisher.*is_busy = false;
      frame ? (publisher.*on_encoded)(*frame) : publisher.subscribers_.send_error(frame.get_error());
    });
  };
  const SourceExecutors& executors = source_.executors;
  const bool is_large = view_.get_size().get_area() >= RoomExecutors::min_large_cell_count;
  run_on(is_large && executors.large_compression_pool != nullptr ? *executors.large_compression_pool
                                                                 : executors.compression_pool,
         std::move(encode_frame), callback);
}

void ViewPublisher::process_pending_requests() {
  if (!subscribers_.is_streaming()) {
    encoder_.reset();
    pending_key_frame_.reset();
    if (source_.pond != nullptr && subscribers_.get_demand().deltas) {
      if (!source_.has_only_pictures) encoder_.emplace(*source_.pond, view_);
      restart_stream(std::nullopt);
    }
  }
  if (latest_picture_.version == source_.version) subscribers_.send_picture(latest_picture_);
  encode_requested_key_frame();
  encode_requested_picture();
}

void ViewPublisher::encode_tick(const TickResult& result) {
  if (encoder_) unpublished_tick_ = encoder_->encode_tick(*source_.pond, result);
}

void ViewPublisher::publish_tick() {
  auto [delta, restart_key_frame] = std::exchange(unpublished_tick_, {});
  if (restart_key_frame) {
    restart_stream(std::move(restart_key_frame));
    encode_requested_key_frame();
  } else if (delta) {
    subscribers_.send_delta({std::make_shared<const codec::Bytes>(std::move(*delta)), next_sequence_++,
                             source_.pond->is_still()});
  }
  encode_requested_picture();
}

void ViewPublisher::reset_stream() {
  if (encoder_ && !source_.has_only_pictures) {
    encoder_.emplace(*source_.pond, view_);
    // Existing viewers have a tighter error bound than new ones, and may need this exact tick.
    restart_stream(encoder_->add_decoder(*source_.pond, codec::Quantization::fine).key);
  } else {
    subscribers_.stop_stream();
  }
  process_pending_requests();
}

void ViewPublisher::restart_stream(std::optional<codec::KeyFrameState> key_state) {
  ++next_sequence_;  // so that a key frame that is still being compressed is too old for every subscriber
  if (key_state) pending_key_frame_ = PendingKeyFrame{std::move(*key_state), next_sequence_};
  subscribers_.restart_stream({encoder_ ? std::optional(next_sequence_) : std::nullopt});
}

void ViewPublisher::encode_requested_key_frame() {
  if (is_encoding_key_frame_ || !encoder_ || !subscribers_.get_demand().key_frame) return;
  if (!pending_key_frame_) {
    auto [key_state, has_restarted] = encoder_->add_decoder(*source_.pond, codec::Quantization::coarse);
    if (has_restarted) restart_stream(std::nullopt);
    pending_key_frame_ = PendingKeyFrame{std::move(key_state), next_sequence_};
  }
  get_metrics().key_frames.Increment();
  const auto pending = std::make_shared<PendingKeyFrame>(*std::exchange(pending_key_frame_, std::nullopt));
  const auto encode_key_frame = [pending] {
    return KeyFrame{std::make_shared<const codec::Bytes>(codec::encode_key_frame(std::move(pending->state))),
                    pending->next_sequence};
  };
  compress_frame(encode_key_frame, &ViewPublisher::is_encoding_key_frame_,
                 &ViewPublisher::on_key_frame_encoded);
}

void ViewPublisher::on_key_frame_encoded(const KeyFrame& key_frame) {
  subscribers_.send_key_frame(key_frame);
  encode_requested_key_frame();
}

void ViewPublisher::encode_requested_picture() {
  if (is_encoding_picture_ || source_.pond == nullptr) return;
  if (subscribers_.get_demand().picture_after.value_or(source_.version) >= source_.version) return;
  const auto picture = std::make_shared<Picture>();
  shade_picture(*source_.pond, view_, *picture);
  const auto encode_picture = [picture, version = source_.version] {
    return WholePicture{std::make_shared<const codec::Bytes>(codec::encode_whole(*picture)), version,
                        picture->still};
  };
  compress_frame(encode_picture, &ViewPublisher::is_encoding_picture_, &ViewPublisher::on_picture_encoded);
}

void ViewPublisher::on_picture_encoded(const WholePicture& picture) {
  latest_picture_ = picture;
  subscribers_.send_picture(picture);
  encode_requested_picture();
}

}  // namespace pond
