#pragma once

#include <memory>
#include <optional>

#include "codec/encoder.hpp"
#include "sim/pond.hpp"
#include "stream/room_executors.hpp"
#include "stream/subscriber_set.hpp"

namespace pond {

/// The state that a source shares with its publishers, on the source's thread.
struct SourceState {
  EventLoop& loop;
  SourceExecutors executors;
  const Pond* pond = nullptr;  // null until it has loaded
  PictureVersion version = 1;
  bool has_only_pictures = false;
};

/// Encodes one view once for all its subscribers, and only on demand. It belongs to the source's thread.
class ViewPublisher : public std::enable_shared_from_this<ViewPublisher> {
 public:
  ViewPublisher(const SourceState& source, Rect view) : source_(source), view_(view) {}

  /// Call `process_pending_requests` after `update` or `remove` on the result.
  SubscriberSet& get_subscribers() { return subscribers_; }

  /// Starts or stops the encoder, and starts encoding the requested key frame or picture.
  void process_pending_requests();

  /// Encodes the tick that just ran. Different publishers may do this concurrently, on any threads.
  void encode_tick(const TickResult& result);

  /// Sends the output of `encode_tick`, if it was called.
  void publish_tick();

  /// Discards the encoder's state, because the pond was replaced.
  void reset_stream();

 private:
  /// A key frame before compression.
  struct PendingKeyFrame {
    codec::KeyFrameState state;
    DeltaSequence next_sequence;
  };

  /// Runs `encode_frame` on the compression pool, with `is_busy` set meanwhile, and passes the result to
  /// `on_encoded`. An exception disconnects the viewers.
  template <class Encode, class Frame>
  void compress_frame(Encode encode_frame, bool ViewPublisher::*is_busy,
                      void (ViewPublisher::*on_encoded)(const Frame&));

  /// `key_state`, if given, is the key frame that every subscriber needs to continue.
  void restart_stream(std::optional<codec::KeyFrameState> key_state);
  void encode_requested_key_frame();
  void encode_requested_picture();
  void on_key_frame_encoded(const KeyFrame& key_frame);
  void on_picture_encoded(const WholePicture& picture);

  const SourceState& source_;
  Rect view_;
  SubscriberSet subscribers_;
  std::optional<codec::Encoder> encoder_;
  codec::EncodedTick unpublished_tick_;
  DeltaSequence next_sequence_ = 0;
  std::optional<PendingKeyFrame> pending_key_frame_;  // until its compression starts
  WholePicture latest_picture_;
  // At most one of each is in progress, which bounds the compression pool's queue.
  bool is_encoding_key_frame_ = false;
  bool is_encoding_picture_ = false;
};

}  // namespace pond
