#include "web/viewer_session.hpp"

#include <fmt/format.h>

#include "protocol/server_message.hpp"

namespace pond::web {
namespace {

constexpr double max_messages_per_second = 2000;  // above ten fingers at 120 Hz
constexpr double max_resumes_per_second = 10;

}  // namespace

ViewerSession::ViewerSession(const RequestContext& context, net::WebSocket& socket,
                             const std::shared_ptr<FrameSource>& source, const JoinRequest& request)
    : loop_(context.worker.loop),
      socket_(socket),
      pond_size_(source->get_size()),
      view_(request.tile.value_or(Rect::from_size(pond_size_))),
      limiter_(context.limiter),
      message_limiter_(max_messages_per_second, 2 * max_messages_per_second),
      resume_limiter_(max_resumes_per_second, 5 * max_resumes_per_second),
      sender_(charge_and_get_feed(context.worker.feeds, source), *this, request.viewer, [this] {
        socket_.start_reading();  // only now, so that no response precedes `hello`
        delegate_->on_hello_sent();
      }) {}

void ViewerSession::on_text(std::string_view text) {
  ClientMessage message = parse_client_message(text, pond_size_);
  try {
    handle_message(message, text.size());
  } catch (const RequestError& error) {
    reject_message(message.id, error);
  }
}

void ViewerSession::handle_message(ClientMessage& message, std::size_t text_bytes) {
  if (const auto* seen = std::get_if<message::Seen>(&message.body)) return sender_.acknowledge(seen->count);
  if (const auto* error = std::get_if<RequestError>(&message.body)) return reject_message(message.id, *error);
  if (!message_limiter_.try_consume(1, loop_.now())) {
    throw RequestError(
        ErrorCode::rate_limited,
        fmt::format("a socket may send at most {} messages per second", max_messages_per_second));
  }
  limiter_->consume_or_throw(Resource::messages, 1, loop_.now());
  if (const auto* watch = std::get_if<message::Watch>(&message.body)) return set_watching(watch->on);
  if (std::holds_alternative<message::Ping>(message.body)) {
    return send_message(format_pong(message.id, loop_.now().time_since_epoch()));
  }
  delegate_->on_message(message, text_bytes);
}

/// An error alone would leave a page without frames, so past a limit the client is disconnected and retries.
void ViewerSession::set_watching(bool is_watching) {
  try {
    if (is_watching && !resume_limiter_.try_consume(1, loop_.now())) {
      throw RequestError(
          ErrorCode::rate_limited,
          fmt::format("a socket may send at most {} watch messages per second", max_resumes_per_second));
    }
    if (is_watching) charge_key_frame();
    sender_.set_watching(is_watching);
  } catch (const RequestError& error) {
    disconnect(error);
  }
}

void ViewerSession::charge_key_frame() {
  limiter_->consume_or_throw(Resource::key_frame_cells, static_cast<double>(view_.get_size().get_area()),
                             loop_.now());
}

std::shared_ptr<Feed> ViewerSession::charge_and_get_feed(FeedRegistry& feeds,
                                                         const std::shared_ptr<FrameSource>& source) {
  charge_key_frame();
  auto feed = feeds.get_or_create(source, view_);
  if (view_ != Rect::from_size(pond_size_)) tile_permit_ = limiter_->acquire_cell_permit(source.get(), view_);
  return feed;
}

}  // namespace pond::web
