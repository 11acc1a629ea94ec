#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/json_fields.hpp"
#include "protocol/wall_layout.hpp"

/// The contents of `room.json`: see proto/log.md.
namespace pond {

/// Each role includes the permissions of those before it.
enum class Role { none, view, play, own };
inline constexpr std::array<std::string_view, 4> role_names = {"none", "view", "play", "own"};

/// From the most open to the strictest.
enum class Visibility { public_room, unlisted, private_room };
inline constexpr std::array<std::string_view, 3> visibility_names = {"public", "unlisted", "private"};

inline std::string_view get_name(Role role) {
  return role_names.at(static_cast<std::size_t>(role));
}

/// The access settings that a room's owner controls.
struct AccessPolicy {
  Visibility visibility = Visibility::unlisted;
  Role guests = Role::play;  // the role of a client without a key, unless the room is private
  bool locked = false;       // only the owner changes settings

  /// Reads those of `visibility`, `guests` and `locked` that are present.
  void update(const JsonObjectReader& fields);
  /// Adds the same three fields to `object`.
  void write(Json& object) const;
  bool operator==(const AccessPolicy&) const = default;
};

/// One secret for each role.
struct RoomKeys {
  std::string own;
  std::string play;
  std::string view;

  bool operator==(const RoomKeys&) const = default;
};

/// A replacement of keys whose response may have been lost. It ends when a new key is first used.
struct KeyRotation {
  std::string previous_owner_hash;
  std::vector<RoomKeys> earlier_key_hashes;  // issued for repeats of the request, oldest first
};

/// All of a room's stored state except its log.
struct RoomMetadata {
  AccessPolicy policy;
  std::optional<RoomKeys> key_hashes;              // empty for an ownerless room, created by a visit
  std::vector<std::string> banned_visitor_hashes;  // hashes of visitors' tokens, oldest first
  std::shared_ptr<const WallLayout> wall{};        // null if it has none
  std::string room_id{};                           // see `LogHeader`; empty for a version 1 log
  std::optional<KeyRotation> key_rotation{};
};

inline constexpr std::size_t max_banned_visitors = 1000;
inline constexpr std::size_t max_earlier_key_sets = 15;

/// Reads a string of 1 to 64 bytes.
std::string read_room_id(const JsonField& field);

/// Parses `room.json`. Throws a `RequestError` if it is invalid or of a newer version.
RoomMetadata parse_room_metadata(std::string_view text);
/// Writes version 1 unless `metadata` has a field of version 2.
std::string format_room_metadata(const RoomMetadata& metadata);

}  // namespace pond
