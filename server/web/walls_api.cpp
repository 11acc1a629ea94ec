#include "protocol/server_message.hpp"
#include "web/handlers.hpp"

namespace pond::web {

void get_wall(RequestContext& context) {
  const SharedMetadata metadata = context.require_role(Role::view);
  if (!metadata->wall) throw RequestError(ErrorCode::not_found, "this room has no wall");
  context.respond(to_json(*metadata->wall));
}

Awaitable<> put_wall(RequestContext& context) {
  const Json body = co_await context.read_json_body();
  const auto layout = std::make_shared<const WallLayout>(read_wall_layout(body));
  const RoomCatalog::MetadataEdit edit = [&](RoomMetadata& metadata) { metadata.wall = layout; };
  co_await change_as_owner(context, edit);
  context.respond(to_json(*layout));
}

Awaitable<> delete_wall(RequestContext& context) {
  const RoomCatalog::MetadataEdit edit = [](RoomMetadata& metadata) { metadata.wall = nullptr; };
  co_await change_as_owner(context, edit);
  context.respond(net::Response{204});
}

Awaitable<> list_screens(RequestContext& context) {
  const RoomRef room = context.open_room(Role::own);
  const std::string screens =
      co_await await_on(room->get_loop(), [&] { return format_screens(room->wall->list_statuses()); });
  context.respond(net::Response::create("application/json", screens + '\n'));
}

}  // namespace pond::web
