#include "web/mjpeg_stream.hpp"

#include <fmt/format.h>

#include "async/run_on.hpp"
#include "base/result.hpp"
#include "media/image.hpp"

namespace pond::web {
namespace {

using namespace std::chrono_literals;

// After a longer stall, the missed parts are dropped.
constexpr Duration max_catch_up_duration = 1s;

// Below this rate, the deltas between two pictures would exceed the send window.
constexpr int min_fps_for_deltas = 5;

SharedText encode_part(codec::Decoder& decoder, std::initializer_list<SharedBytes> messages, Size pixels) {
  for (const SharedBytes& message : messages) {
    for (auto remaining = message ? codec::ByteSpan(*message) : codec::ByteSpan(); !remaining.empty();) {
      decoder.decode(codec::parse_next_frame(remaining));
    }
  }
  const std::string jpeg = media::encode_jpeg(decoder.get_picture(), pixels);
  return make_shared_text(fmt::format(
      "Content-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n{}\r\n--frame\r\n", jpeg.size(), jpeg));
}

}  // namespace

MjpegStream::MjpegStream(const std::shared_ptr<Feed>& feed, Executor& image_pool, Format format,
                         Quota::Permit permit)
    : loop_(feed->get_loop()),
      image_pool_(image_pool),
      format_(format),
      permit_(std::move(permit)),
      next_interval_time_(loop_.now()),
      interval_timer_(loop_),
      repeat_timer_(loop_),
      sender_(feed, *this,
              {format.frames_per_second < min_fps_for_deltas ? FrameMode::whole : FrameMode::deltas}) {
  start_interval();
}

void MjpegStream::send_frames(const SharedBytes& first, const SharedBytes& second) {
  state_ = State::encoding;
  const auto encode = [decoder = decoder_, first, second, pixels = format_.pixels] {
    return encode_part(*decoder, {first, second}, pixels);
  };
  run_on<SharedText>(image_pool_, encode,
                     [&loop = loop_, self = weak_from_this()](const Result<SharedText>& part) {
                       post_to(loop, self, [part](MjpegStream& stream) {
                         part ? stream.on_part_encoded(*part) : stream.disconnect(part.get_error());
                       });
                     });
}

void MjpegStream::disconnect(const RequestError& error) {
  for (Listener* listener : listeners_) listener->disconnect(error);
}

/// Sends one part: a new one if it is encoded within half the interval, and otherwise the latest.
void MjpegStream::start_interval() {
  const Duration interval = Duration(1s) / format_.frames_per_second;
  send_due_part();
  is_part_due_ = true;
  repeat_timer_.set(loop_.now() + interval / 2, [this] { send_due_part(); });
  next_interval_time_ = std::max(next_interval_time_, loop_.now() - max_catch_up_duration) + interval;
  interval_timer_.set(next_interval_time_, [this] { start_interval(); });
  if (state_ != State::awaiting_interval) return;
  state_ = State::ready;
  sender_.acknowledge(++decoded_message_count_);
}

void MjpegStream::on_part_encoded(SharedText part) {
  latest_part_ = std::move(part);
  state_ = State::awaiting_interval;
  send_due_part();
}

void MjpegStream::send_due_part() {
  if (!latest_part_ || !std::exchange(is_part_due_, false)) return;
  for (Listener* listener : listeners_) listener->on_part();
}

}  // namespace pond::web
