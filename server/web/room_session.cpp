#include "assets/assets.hpp"
#include "limits/command_admission.hpp"
#include "protocol/server_message.hpp"
#include "sim/cost_model.hpp"
#include "web/handlers.hpp"
#include "web/room_member.hpp"
#include "web/viewer_session.hpp"

namespace pond::web {
namespace {

constexpr std::chrono::seconds progress_interval{1};
constexpr double max_socket_work_per_second = 5e8;  // work units; a sixth of the room's limit

/// The part of a socket's session that is specific to a live room: commands, presence and the client's role.
class RoomSession final : public ViewerSession::Delegate, public std::enable_shared_from_this<RoomSession> {
 public:
  RoomSession(const RequestContext& context, ViewerSession& viewer, const JoinResult& joined,
              const JoinRequest& request)
      : viewer_(viewer),
        member_(std::make_shared<RoomMember>(
            context, joined,
            RoomMember::Callbacks{[this] { on_metadata(); },
                                  [&viewer](const RequestError& error) { viewer.disconnect(error); }})),
        source_(joined.room->get_frame_source()),
        is_screen_(!request.screen.empty()),
        progress_timer_(viewer.get_loop()),
        work_limiter_(max_socket_work_per_second,
                      static_cast<double>(get_command_burst(viewer.get_pond_size()))) {
    // Before `hello`, so that a change of policy reaches a client that is waiting for the room to load.
    member_->join(request.page_id, request.screen);
    if (request.reports_progress) schedule_progress_message();
  }

 private:
  void schedule_progress_message() {
    progress_timer_.set(viewer_.get_loop().now() + progress_interval, [this] {
      viewer_.send_message(format_loading(source_->get_load_progress()));
      schedule_progress_message();
    });
  }

  void on_hello_sent() override {
    progress_timer_.cancel();
    has_sent_hello_ = true;
    if (has_metadata_) on_metadata();
  }

  void on_metadata() {
    has_metadata_ = true;
    if (!has_sent_hello_) return;
    const RoomMetadata& metadata = member_->get_metadata();
    viewer_.send_message(format_you(member_->get_id(), member_->get_role(), metadata.policy));
    if (is_screen_) viewer_.send_message(format_wall(get_assets_digest(), metadata.wall.get()));
  }

  bool has_pending_acks() const override { return pending_ack_count_ > 0; }

  void on_message(ClientMessage& message, std::size_t text_bytes) override {
    const bool may_play = member_->get_role() >= Role::play;
    if (auto* command = std::get_if<Command>(&message.body)) {
      submit_command(std::move(*command), message.id, text_bytes);
    } else if (const auto* introduction = std::get_if<message::Introduce>(&message.body)) {
      member_->send_presence_message(*introduction);
    } else if (const auto* report = std::get_if<message::Report>(&message.body)) {
      // A screen needs no key only on a wall where guests may play.
      if (may_play || member_->has_valid_key()) member_->send_presence_message(*report);
    } else if (const auto* pointer = std::get_if<message::Pointer>(&message.body)) {
      // No error, since a client may move its pointer before it learns its role.
      if (may_play) member_->send_presence_message(*pointer);
    } else {
      throw RequestError(ErrorCode::forbidden,
                         "playback is valid only for a replay, and this is a live room");
    }
  }

  void submit_command(Command command, const std::string& id, std::size_t text_bytes) {
    EventLoop& loop = viewer_.get_loop();
    const CommandSender sender{member_->get_role(), member_->get_metadata().policy, viewer_.get_limiter(),
                               &work_limiter_};
    admit_commands(sender, {&command, 1}, viewer_.get_pond_size(), text_bytes, loop.now());
    viewer_.prioritize();
    if (!id.empty()) ++pending_ack_count_;
    member_->submit_command(
        std::move(command), [&loop, self = weak_from_this(), id](const Result<Tick>& tick) {
          if (!tick || !id.empty()) {
            post_to(loop, self, [id, tick](RoomSession& session) { session.on_command_stored(id, tick); });
          }
        });
  }

  void on_command_stored(const std::string& id, const Result<Tick>& tick) {
    if (!id.empty()) --pending_ack_count_;
    tick ? viewer_.send_message(format_ack(id, *tick)) : viewer_.reject_message(id, tick.get_error());
  }

  ViewerSession& viewer_;
  std::shared_ptr<RoomMember> member_;
  std::shared_ptr<FrameSource> source_;
  bool is_screen_;
  bool has_sent_hello_ = false;
  bool has_metadata_ = false;
  std::size_t pending_ack_count_ = 0;
  Timer progress_timer_;
  TokenBucket work_limiter_;
};

/// Only the join's result tells whether it created the room, so the quota is checked before and charged
/// after.
Awaitable<JoinResult> join_within_quota(const RequestContext& context, const JoinRequest& request) {
  const auto quota = Result<>::try_invoke([&] { context.consume_or_throw(Resource::new_rooms, 1); });
  if (quota) context.limiter->charge(Resource::new_rooms, -1, context.worker.loop.now());
  const auto create_options = quota ? std::optional(request.create_options) : std::nullopt;
  try {
    JoinResult joined = co_await context.services.room_service.join_room(
        context.client, context.get_resource_name(), create_options);
    if (joined.is_new) context.limiter->charge(Resource::new_rooms, 1, context.worker.loop.now());
    require_role(Role::view, *joined.metadata, context.client.credentials);
    joined.room = context.with_room_quota(joined.room);
    co_return joined;
  } catch (const RequestError& error) {
    if (error.get_code() == ErrorCode::not_found) quota.get_or_throw();
    throw;
  }
}

}  // namespace

Awaitable<> join_room(RequestContext& context) {
  context.expect_websocket();
  const Json query = context.get_query();
  const JoinRequest request = read_join_request(JsonObjectReader(query, "the query"));
  const JoinResult joined = co_await join_within_quota(context, request);
  const net::WebSocketHandlerFactory create_session = [&](net::WebSocket& socket) {
    auto viewer = std::make_shared<ViewerSession>(context, socket, joined.room->get_frame_source(), request);
    viewer->set_delegate(std::make_shared<RoomSession>(context, *viewer, joined, request));
    return viewer;
  };
  co_await context.upgrade(create_session);
}

}  // namespace pond::web
