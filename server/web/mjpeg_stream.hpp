#pragma once

#include <map>
#include <memory>
#include <set>
#include <tuple>

#include "base/quota.hpp"
#include "codec/decoder.hpp"
#include "stream/frame_sender.hpp"

namespace pond::web {

inline constexpr std::string_view mjpeg_content_type = "multipart/x-mixed-replace; boundary=frame";

/// Decodes a feed like any other viewer and encodes each picture as JPEG on the image pool, so the room does
/// no more work for it than for one browser. Players take their timing from the number of parts, so the rate
/// is constant: without a new picture the last is repeated. On the feed's thread.
class MjpegStream final : FrameSink, public std::enable_shared_from_this<MjpegStream> {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;

    /// The latest part is new, or must be sent again.
    virtual void on_part() = 0;
    virtual void disconnect(const RequestError& error) = 0;
  };

  struct Format {
    Size pixels;
    int frames_per_second = 25;  // what ffmpeg assumes
  };

  MjpegStream(const std::shared_ptr<Feed>& feed, Executor& image_pool, Format format, Quota::Permit permit);

  void add_listener(Listener& listener) { listeners_.insert(&listener); }
  void remove_listener(Listener& listener) { listeners_.erase(&listener); }

  /// A JPEG with its headers and the boundary after it. Null until the first is encoded.
  const SharedText& get_latest_part() const { return latest_part_; }

 private:
  enum class State { ready, encoding, awaiting_interval };

  bool can_send_frames() const override { return state_ == State::ready; }
  void send_frames(const SharedBytes& first, const SharedBytes& second) override;
  void send_text(SharedText /*text*/) override {}
  void disconnect(const RequestError& error) override;

  void start_interval();
  void on_part_encoded(SharedText part);
  void send_due_part();

  EventLoop& loop_;
  Executor& image_pool_;
  Format format_;
  Quota::Permit permit_;
  // The pool uses it while `state_` is `encoding`.
  std::shared_ptr<codec::Decoder> decoder_ = std::make_shared<codec::Decoder>();
  State state_ = State::ready;
  bool is_part_due_ = false;
  std::uint64_t decoded_message_count_ = 0;
  TimePoint next_interval_time_;
  Timer interval_timer_;
  Timer repeat_timer_;
  SharedText latest_part_;
  std::set<Listener*> listeners_;
  FrameSender sender_;
};

/// One thread's streams, by feed, width and frames per second. Clients with equal requests share one.
using MjpegStreamRegistry = std::map<std::tuple<const Feed*, int, int>, std::weak_ptr<MjpegStream>>;

}  // namespace pond::web
