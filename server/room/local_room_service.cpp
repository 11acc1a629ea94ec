#include "room/local_room_service.hpp"

#include <algorithm>

namespace pond {

Awaitable<JoinResult> LocalRoomService::join_room(const Requester& requester, const std::string& name,
                                                  const std::optional<RoomCreateOptions>& create_options) {
  RoomCatalog& catalog = rooms_.get_catalog();
  catalog.record_key_use(name, hash_key(requester.credentials));
  JoinResult joined;
  joined.is_new = !catalog.contains(name);
  joined.room = rooms_.open(name, Role::view, requester.credentials, create_options, requester.client_id);
  joined.metadata = catalog.describe(name).metadata;
  co_return joined;
}

Awaitable<RoomService::RequestForwarder> LocalRoomService::locate_room(const Requester& /*requester*/,
                                                                       const std::string& /*name*/,
                                                                       bool /*may_create*/) {
  co_return nullptr;
}

Awaitable<RoomService::RequestForwarder> LocalRoomService::locate_replay(const Requester& /*requester*/,
                                                                         const std::string& /*id*/) {
  co_return nullptr;
}

Awaitable<> LocalRoomService::create_room(const Requester& /*requester*/, const std::string& name,
                                          const RoomMetadata& metadata, const InitialLog& log,
                                          bool /*may_be_duplicate*/) {
  co_await await_value([&](auto callback) { rooms_.get_catalog().create(name, metadata, log, callback); });
}

Awaitable<std::optional<RoomSummary>> LocalRoomService::find_room(const std::string& name) {
  const auto room = Result<RoomSummary>::try_invoke([&] { return rooms_.describe(name); });
  if (!room && !is_temporary(room.get_error().get_code())) co_return std::nullopt;
  co_return room.get_or_throw();
}

Awaitable<RoomPage> LocalRoomService::list_public_rooms(std::size_t offset, std::size_t limit) {
  co_return rooms_.get_catalog().list_public_rooms(offset, limit);
}

void LocalRoomService::accept_peer(net::HttpExchange& /*exchange*/, std::string_view /*challenge*/) {
  throw RequestError(ErrorCode::not_found, "this server is not part of a cluster");
}

}  // namespace pond
