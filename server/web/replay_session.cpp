#include <fmt/format.h>

#include "web/handlers.hpp"
#include "web/viewer_session.hpp"

namespace pond::web {
namespace {

constexpr double max_playback_messages_per_second = 200;  // each is broadcast to every viewer

/// The part of a socket's session that is specific to a replay: playback control.
class ReplaySession final : public ViewerSession::Delegate {
 public:
  ReplaySession(ViewerSession& viewer, std::shared_ptr<ReplaySource> source)
      : viewer_(viewer),
        source_(std::move(source)),
        pond_permit_(viewer.get_limiter().acquire_pond_permit(
            source_.get(), source_->get_index()->estimate_memory_cells())) {}

 private:
  void on_message(ClientMessage& message, std::size_t /*text_bytes*/) override {
    const auto* playback = std::get_if<message::Playback>(&message.body);
    const TimePoint now = viewer_.get_loop().now();
    if (playback == nullptr) {
      throw RequestError(ErrorCode::forbidden, "a replay cannot be changed; fork it to play on");
    }
    if (source_->is_locked()) {
      throw RequestError(ErrorCode::forbidden, "this replay loops, and its playback is locked");
    }
    if (!playback_limiter_.try_consume(1, now)) {
      throw RequestError(ErrorCode::rate_limited,
                         fmt::format("a socket may send at most {} playback messages per second",
                                     max_playback_messages_per_second));
    }
    if (playback->tick) {
      viewer_.get_limiter().consume_or_throw(Resource::picture_cells,
                                             static_cast<double>(source_->get_size().get_area()), now);
    }
    source_->get_loop().post([source = source_, update = *playback] { source->update_playback(update); });
  }

  ViewerSession& viewer_;
  std::shared_ptr<ReplaySource> source_;
  Quota::Permit pond_permit_;
  TokenBucket playback_limiter_{max_playback_messages_per_second, max_playback_messages_per_second};
};

}  // namespace

Awaitable<> join_replay(RequestContext& context) {
  context.expect_websocket();
  const Json query = context.get_query();
  const JsonObjectReader fields(query, "the query");
  fields.reject_unknown_fields({"frames", "fps", "page", "tile"});
  const net::WebSocketHandlerFactory create_session = [&](net::WebSocket& socket) {
    const auto source = context.services.replays.get_source(context.get_resource_name());
    auto viewer = std::make_shared<ViewerSession>(context, socket, source, read_join_request(fields));
    viewer->set_delegate(std::make_shared<ReplaySession>(*viewer, source));
    return viewer;
  };
  co_await context.upgrade(create_session);
}

}  // namespace pond::web
