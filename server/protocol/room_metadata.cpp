#include "protocol/room_metadata.hpp"

#include <nlohmann/json.hpp>

#include "protocol/format_version.hpp"

namespace pond {
namespace {

constexpr FormatVersion metadata_format{"pond-room", 2};
constexpr std::size_t hash_digits = 64;

RoomKeys read_key_hashes(const JsonField& field) {
  const JsonObjectReader hashes(field.get_json(), "key_hashes");
  hashes.reject_unknown_fields({"own", "play", "view"});
  const auto read_hash = [&](std::string_view role) {
    return std::string(hashes[role].read_string(hash_digits));
  };
  return {read_hash("own"), read_hash("play"), read_hash("view")};
}

Json to_json(const RoomKeys& hashes) {
  return {{"own", hashes.own}, {"play", hashes.play}, {"view", hashes.view}};
}

KeyRotation read_key_rotation(const JsonField& field) {
  const JsonObjectReader fields(field.get_json(), "key_rotation");
  fields.reject_unknown_fields({"previous_owner_hash", "earlier_key_hashes"});
  KeyRotation rotation{std::string(fields["previous_owner_hash"].read_string(hash_digits)), {}};
  for (const JsonField& hashes : fields["earlier_key_hashes"].read_array({0, max_earlier_key_sets})) {
    rotation.earlier_key_hashes.push_back(read_key_hashes(hashes));
  }
  return rotation;
}

Json to_json(const KeyRotation& rotation) {
  Json earlier = Json::array();
  for (const RoomKeys& hashes : rotation.earlier_key_hashes) earlier.push_back(to_json(hashes));
  return {{"previous_owner_hash", rotation.previous_owner_hash}, {"earlier_key_hashes", earlier}};
}

}  // namespace

void AccessPolicy::update(const JsonObjectReader& fields) {
  constexpr std::array<std::string_view, 2> guest_roles = {"view", "play"};
  if (fields["visibility"]) {
    visibility = static_cast<Visibility>(fields["visibility"].read_enum_index(visibility_names));
  }
  if (fields["guests"]) guests = fields["guests"].read_enum_index(guest_roles) == 0 ? Role::view : Role::play;
  locked = fields["locked"].read_optional_bool().value_or(locked);
}

void AccessPolicy::write(Json& object) const {
  object["visibility"] = visibility_names.at(static_cast<std::size_t>(visibility));
  object["guests"] = get_name(guests);
  object["locked"] = locked;
}

std::string read_room_id(const JsonField& field) {
  const std::string_view id = field.read_string(64);
  if (id.empty()) field.throw_invalid(ErrorCode::out_of_range, "a string of 1 to 64 bytes");
  return std::string(id);
}

RoomMetadata parse_room_metadata(std::string_view text) {
  const Json object = parse_json(text);
  const JsonObjectReader fields(object, "the metadata");
  metadata_format.check(fields);
  fields.reject_unknown_fields({"format", "version", "visibility", "guests", "locked", "key_hashes",
                                "removed", "wall", "room_id", "key_rotation"});

  RoomMetadata metadata;
  metadata.policy.update(fields);
  if (fields["room_id"]) metadata.room_id = read_room_id(fields["room_id"]);
  if (fields["key_hashes"] || fields["key_rotation"]) {
    metadata.key_hashes = read_key_hashes(fields["key_hashes"]);
  }
  if (fields["key_rotation"]) metadata.key_rotation = read_key_rotation(fields["key_rotation"]);
  if (fields["removed"]) {
    for (const JsonField& hash : fields["removed"].read_array({0, max_banned_visitors})) {
      metadata.banned_visitor_hashes.emplace_back(hash.read_string(hash_digits));
    }
  }
  if (fields["wall"]) {
    metadata.wall = std::make_shared<const WallLayout>(
        with_error_context("wall", [&] { return read_wall_layout(fields["wall"].get_json()); }));
  }
  return metadata;
}

std::string format_room_metadata(const RoomMetadata& metadata) {
  const bool needs_version_2 = !metadata.room_id.empty() || metadata.key_rotation;
  Json object{{"format", metadata_format.name}, {"version", needs_version_2 ? 2 : 1}};
  if (!metadata.room_id.empty()) object["room_id"] = metadata.room_id;
  metadata.policy.write(object);
  if (metadata.key_hashes) object["key_hashes"] = to_json(*metadata.key_hashes);
  if (metadata.key_rotation) object["key_rotation"] = to_json(*metadata.key_rotation);
  if (!metadata.banned_visitor_hashes.empty()) object["removed"] = metadata.banned_visitor_hashes;
  if (metadata.wall) object["wall"] = to_json(*metadata.wall);
  return object.dump(2) + '\n';
}

}  // namespace pond
