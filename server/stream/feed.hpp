#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/request_error.hpp"
#include "stream/frame_source.hpp"

namespace pond {

class FrameSender;

/// One view of one source, for all its viewers on one thread. It caches recent frames and serializes each
/// text message once. It belongs to that thread.
class Feed final : public FrameSubscriber {
 public:
  /// A large key frame is two messages, so that a slow connection shows the picture while the motion frame is
  /// still in transit.
  struct KeyFrameMessages {
    SharedBytes picture_part;  // null if `final_part` holds everything
    SharedBytes final_part;
    DeltaSequence next_sequence = 0;
  };

  ~Feed() override;

  void on_event(const StreamEvent& event) override;

  /// Adds `sender` and requests the hello messages. With `receives_deltas`, it counts as a delta viewer.
  void add_sender(FrameSender& sender, bool receives_deltas);
  void remove_sender(FrameSender& sender);
  void move_to_front(FrameSender& sender);

  /// Adds or subtracts one delta viewer. The source encodes deltas only while there is at least one.
  void update_delta_viewer_count(bool is_added);

  /// If none is available, each returns null and requests one. Its arrival calls every sender's
  /// `send_pending_frames`.
  const KeyFrameMessages* get_or_request_key_frame();
  const WholePicture* get_or_request_picture(PictureVersion known_version);

  EventLoop& get_loop() const { return loop_; }
  bool has_only_pictures() const { return has_only_pictures_; }
  DeltaSequence get_oldest_sequence() const { return next_sequence_ - history_.size(); }
  DeltaSequence get_next_sequence() const { return next_sequence_; }
  const SharedBytes& get_delta(DeltaSequence sequence) const {
    return history_[sequence - get_oldest_sequence()];
  }

 private:
  friend class FeedRegistry;
  Feed(EventLoop& loop, std::shared_ptr<FrameSource> source, Quota::Permit tile_permit)
      : loop_(loop), source_(std::move(source)), tile_permit_(std::move(tile_permit)) {}

  void handle_event(const HelloEvent& hello);
  void handle_event(const SettingsEvent& settings);
  void handle_event(const ClockEvent& clock);
  void handle_event(const TextEvent& message);
  void handle_event(const RestartEvent& restart);
  void handle_event(const Delta& delta);
  void handle_event(const KeyFrame& key_frame);
  void handle_event(const WholePicture& picture);
  void handle_event(const RequestError& error);

  void send_request(SubscriptionMode mode);
  void clear_history();
  void flush_senders();

  EventLoop& loop_;
  std::shared_ptr<FrameSource> source_;
  Quota::Permit tile_permit_;
  SubscriptionPtr subscription_;
  SubscriptionMode requested_;         // sent and not yet answered, so that no request is posted twice
  std::vector<FrameSender*> senders_;  // in send order
  std::size_t delta_viewer_count_ = 0;

  // False from a change of `deltas` until the `RestartEvent`, because older frames may still be queued.
  bool is_streaming_ = false;
  std::deque<SharedBytes> history_;
  std::size_t history_bytes_ = 0;
  DeltaSequence next_sequence_ = 0;
  std::optional<KeyFrameMessages> key_frame_;
  bool has_only_pictures_ = false;

  const WholePicture* current_picture_ = nullptr;  // set only while its event is handled
};

/// The feeds of one thread. It must outlive them.
class FeedRegistry {
 public:
  explicit FeedRegistry(EventLoop& loop) : loop_(loop) {}

  /// The feed exists while a result is held. Throws `RequestError` if the source's `TileQuota` rejects
  /// `view`.
  std::shared_ptr<Feed> get_or_create(const std::shared_ptr<FrameSource>& source, Rect view);

 private:
  EventLoop& loop_;
  std::map<std::pair<const FrameSource*, Rect>, std::weak_ptr<Feed>> feeds_;
};

}  // namespace pond
