#pragma once

#include "cluster/handshake.hpp"
#include "room/room_manager.hpp"

namespace pond::cluster {

/// Represents the members and views of one relay in the local `room`, until `channel` closes. Call it on the
/// channel's thread.
void start_relay_session(const PeerChannelPtr& channel, RoomManager& rooms, RoomRef room);

}  // namespace pond::cluster
