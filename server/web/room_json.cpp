#include "web/room_json.hpp"

#include <nlohmann/json.hpp>

namespace pond::web {

Json to_json(const RoomSummary& room) {
  Json object{{"name", room.name},
              {"width", room.config.size.width},
              {"height", room.config.size.height},
              {"connections", room.connections},
              {"has_owner", room.metadata->key_hashes.has_value()}};
  room.metadata->policy.write(object);
  return object;
}

Json to_json(const RoomSummary& room, const Credentials& credentials) {
  Json object = to_json(room);
  object["role"] = get_name(get_role(*room.metadata, credentials));
  const RoomKeys keys = derive_keys(get_key_role(*room.metadata, credentials.key), credentials.key);
  // During a rotation, the previous owner's key works but those below it do not.
  for (const auto& [role, key] :
       {std::pair(Role::own, keys.own), {Role::play, keys.play}, {Role::view, keys.view}}) {
    if (get_key_role(*room.metadata, key) == role) object["keys"][std::string(get_name(role))] = key;
  }
  return object;
}

}  // namespace pond::web
