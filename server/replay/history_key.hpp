#pragma once

#include <optional>
#include <string>

#include "protocol/room_metadata.hpp"
#include "storage/room_store.hpp"

/// A history key grants read access to a prefix of a room's log, and no role. It is signed with the room's
/// key hashes, so it needs no storage, and replacing the keys revokes it.
namespace pond {

/// Returns the key for `extent`, or an empty string for a room without keys.
std::string make_history_key(const RoomMetadata& metadata, LogExtent extent);

/// Returns the extent that `key` grants, or nothing if it is not a valid history key of that room.
std::optional<LogExtent> verify_history_key(const RoomMetadata& metadata, std::string_view key);

/// Returns the prefix of `log` that `extent` covers, followed by an end line.
LogSnapshot truncate_history(const LogSnapshot& log, LogExtent extent);

}  // namespace pond
