#pragma once

#include "web/request_context.hpp"

/// The handler of each route, by file. router.cpp maps URLs to them, and proto/openapi.yaml documents them.
namespace pond::web {

// static_files.cpp
void send_asset(RequestContext& context, std::string_view path);

// room_session.cpp and replay_session.cpp
Awaitable<> join_room(RequestContext& context);
Awaitable<> join_replay(RequestContext& context);

// rooms_api.cpp
Awaitable<> list_rooms(RequestContext& context);
Awaitable<> get_room(RequestContext& context);
Awaitable<> post_commands(RequestContext& context);

// room_creation_api.cpp
Awaitable<> create_room(RequestContext& context);
Awaitable<> fork_replay(RequestContext& context);

// owner_api.cpp
Awaitable<> change_policy(RequestContext& context);
Awaitable<> replace_keys(RequestContext& context);
Awaitable<> ban_person(RequestContext& context);
Awaitable<> delete_room(RequestContext& context);

/// Stores the result of `edit`, if the client owns the very metadata that is edited. `edit` may run on any
/// thread.
Awaitable<> change_as_owner(RequestContext& context, const RoomCatalog::MetadataEdit& edit);

// walls_api.cpp
void get_wall(RequestContext& context);
Awaitable<> put_wall(RequestContext& context);
Awaitable<> delete_wall(RequestContext& context);
Awaitable<> list_screens(RequestContext& context);

// replays_api.cpp
Awaitable<> download_log(RequestContext& context);
Awaitable<> open_history(RequestContext& context);
Awaitable<> upload_replay(RequestContext& context);

// images_api.cpp and qr_code.cpp
Awaitable<> send_png(RequestContext& context);
void stream_mjpeg(RequestContext& context);
Awaitable<> send_qr_code(RequestContext& context);

// operator_api.cpp
void handle_readiness_probe(RequestContext& context);
void send_metrics(RequestContext& context);
void send_status(RequestContext& context);
Awaitable<> delete_room_as_operator(RequestContext& context);

}  // namespace pond::web
