#pragma once

#include "room/room_manager.hpp"

namespace pond::web {

/// The `Room` schema of proto/openapi.yaml, as in a list.
Json to_json(const RoomSummary& room);

/// Also has the role that `credentials` give, and the valid keys that derive from their key.
Json to_json(const RoomSummary& room, const Credentials& credentials);

}  // namespace pond::web
