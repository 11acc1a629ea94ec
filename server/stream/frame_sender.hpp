#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "protocol/join_request.hpp"
#include "stream/feed.hpp"
#include "stream/send_window.hpp"

namespace pond {

/// The connection to one client. No method may call the `FrameSender` synchronously.
class FrameSink {
 public:
  virtual ~FrameSink() = default;

  /// False until the last frames are written to the socket. The sink then calls `send_pending_frames`.
  virtual bool can_send_frames() const = 0;

  /// Sends both parts, either of which may be null, as one binary message. Requires `can_send_frames()`.
  virtual void send_frames(const SharedBytes& first, const SharedBytes& second) = 0;
  virtual void send_text(SharedText text) = 0;

  /// Sends `error` to the client and closes the connection.
  virtual void disconnect(const RequestError& error) = 0;

  /// A hint that frames are about to be sent.
  virtual void prefetch() {}
};

/// Flow control for one client: see "Slow viewers" in proto/wire.md. It belongs to its feed's thread, and is
/// registered with the feed for its lifetime.
class FrameSender {
 public:
  /// `on_hello_sent` is called once, after the hello messages.
  FrameSender(
      std::shared_ptr<Feed> feed, FrameSink& sink, ViewerOptions options, Task on_hello_sent = [] {});
  ~FrameSender();
  FrameSender(const FrameSender&) = delete;
  FrameSender& operator=(const FrameSender&) = delete;

  /// `count` is the total of binary messages received. Throws `RequestError` if fewer were sent.
  void acknowledge(std::uint64_t count);

  /// Pauses or resumes frames.
  void set_watching(bool is_watching);

  /// Moves this client to the front of the send order, because only a player notices latency.
  void prioritize();

  /// Sends the frames that are due and fit in the send window.
  void send_pending_frames();

  /// Prefetches the memory that `send_pending_frames` reads.
  void prefetch() const;

  // Called by the feed.
  void send_hello(const std::vector<SharedText>& messages);
  void send_text(const SharedText& message, DeliveryPolicy policy);
  void disconnect(const RequestError& error) { sink_.disconnect(error); }
  void on_stream_restart();
  void on_key_frame_expired();

 private:
  enum class Mode {
    off,
    awaiting_key_frame,
    deltas,
    draining,  // lagged; waits until every sent message is acknowledged
    pictures,
  };

  static bool receives_deltas(Mode mode) { return mode == Mode::awaiting_key_frame || mode == Mode::deltas; }
  bool is_ready_for_text() const {
    return mode_ != Mode::off && mode_ != Mode::draining && window_.has_capacity();
  }
  Mode get_initial_mode() const {
    return options_.frames == FrameMode::whole ? Mode::pictures : Mode::awaiting_key_frame;
  }
  void set_mode(Mode mode);
  void update_mode();
  bool detect_lag();
  void send_key_frame();
  void send_deltas();
  void send_picture();
  void send_message(const SendWindow::Message& message, const SharedBytes& first, const SharedBytes& second);

  std::shared_ptr<Feed> feed_;
  FrameSink& sink_;
  ViewerOptions options_;
  SendWindow window_;
  Mode mode_ = Mode::off;
  Task on_hello_sent_;
  bool has_sent_hello_ = false;
  bool is_prioritized_ = false;
  SharedText deferred_text_;

  SharedBytes unsent_key_frame_;
  DeltaSequence next_sequence_ = 0;
  DeltaSequence max_backlog_ = 0;

  std::optional<TimePoint> last_resync_time_;  // of the last key frame that a lag caused
  bool is_repeat_lag_ = false;
  Duration fallback_duration_{};  // time on whole pictures before deltas are retried
  TimePoint retry_deltas_at_;

  PictureVersion picture_version_ = 0;
  bool was_picture_still_ = false;
  TimePoint next_picture_at_;
  Timer picture_timer_;
};

}  // namespace pond
