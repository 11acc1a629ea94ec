#include "web/room_member.hpp"

namespace pond::web {

RoomMember::RoomMember(const RequestContext& context, JoinResult joined, Callbacks callbacks)
    : loop_(context.worker.loop),
      room_(std::move(joined.room)),
      room_loop_(room_->get_frame_source()->get_loop()),
      credentials_(context.client.credentials),
      callbacks_(std::move(callbacks)),
      id_(++context.services.last_person_id),
      metadata_(std::move(joined.metadata)),
      role_(require_role(Role::view, *metadata_, credentials_)),
      has_valid_key_(get_key_role(*metadata_, credentials_.key) != Role::none) {}

RoomMember::~RoomMember() {
  room_loop_.post([room = std::move(room_), id = id_] { room->remove_member(id); });
}

void RoomMember::join(const std::string& page_id, const std::string& screen) {
  const std::string visitor_hash = credentials_.visitor.empty() ? "" : hash_secret(credentials_.visitor);
  MemberInfo info{id_, visitor_hash, page_id, screen, loop_.now(), {}, {}};
  info.on_metadata = [&loop = loop_, self = weak_from_this()](const SharedMetadata& metadata) {
    post_to(loop, self, [metadata](RoomMember& member) { member.apply_metadata(metadata); });
  };
  info.disconnect = [&loop = loop_, self = weak_from_this()](const RequestError& error) {
    post_to(loop, self, [error](RoomMember& member) { member.callbacks_.disconnect(error); });
  };
  room_loop_.post([room = room_, info] { room->add_member(info); });
}

void RoomMember::send_presence_message(const PresenceMessage& message) const {
  room_loop_.post([room = room_, id = id_, message] { room->handle_presence_message(id, message); });
}

void RoomMember::submit_command(Command command, ResultCallback<Tick> callback) const {
  room_loop_.post([room = room_, command = std::move(command), callback = std::move(callback)]() mutable {
    room->submit_commands({std::move(command)}, std::move(callback));
  });
}

void RoomMember::apply_metadata(SharedMetadata metadata) {
  metadata_ = std::move(metadata);
  try {
    // Otherwise a viewer whose key was revoked could stay as a guest, with a higher role.
    if (has_valid_key_ && get_key_role(*metadata_, credentials_.key) == Role::none) {
      throw make_key_revoked_error();
    }
    role_ = require_role(Role::view, *metadata_, credentials_);
    callbacks_.on_metadata();
  } catch (const RequestError& error) {
    role_ = Role::none;
    callbacks_.disconnect(error);
  }
}

}  // namespace pond::web
