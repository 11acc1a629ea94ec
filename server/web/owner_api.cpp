#include <charconv>

#include "web/handlers.hpp"
#include "web/room_json.hpp"

namespace pond::web {
namespace {

void respond_with_room(RequestContext& context, const Credentials& credentials) {
  context.respond(to_json(context.services.rooms.describe(context.get_resource_name()), credentials));
}

void ban_visitor(RoomMetadata& metadata, const std::string& visitor_hash) {
  auto& hashes = metadata.banned_visitor_hashes;
  std::erase(hashes, visitor_hash);
  if (hashes.size() == max_banned_visitors) hashes.erase(hashes.begin());
  hashes.push_back(visitor_hash);
}

/// Returns 0, which is nobody's id, for invalid text.
PersonId parse_person_id(std::string_view text) {
  PersonId id = 0;
  const char* const end = text.data() + text.size();
  return std::from_chars(text.data(), end, id).ptr == end ? id : 0;
}

}  // namespace

Awaitable<> change_as_owner(RequestContext& context, const RoomCatalog::MetadataEdit& edit) {
  const Credentials& credentials = context.client.credentials;
  const RoomCatalog::MetadataEdit authorize_and_edit = [&](RoomMetadata& metadata) {
    require_role(Role::own, metadata, credentials);
    finish_key_rotation(metadata, hash_key(credentials));
    edit(metadata);
  };
  context.check_connected();
  co_await await_value([&](auto callback) {
    context.services.rooms.get_catalog().change_metadata(context.get_resource_name(), authorize_and_edit,
                                                         callback);
  });
}

Awaitable<> change_policy(RequestContext& context) {
  const Json body = co_await context.read_json_body();
  const JsonObjectReader fields(body, "the request");
  fields.reject_unknown_fields({"visibility", "guests", "locked"});
  const RoomCatalog::MetadataEdit edit = [&](RoomMetadata& metadata) { metadata.policy.update(fields); };
  co_await change_as_owner(context, edit);
  respond_with_room(context, context.client.credentials);
}

Awaitable<> replace_keys(RequestContext& context) {
  const std::string owner_key = generate_owner_key();
  const RoomCatalog::MetadataEdit edit = [&](RoomMetadata& metadata) {
    begin_key_rotation(metadata, owner_key);
  };
  co_await change_as_owner(context, edit);
  respond_with_room(context, {owner_key, {}});
}

Awaitable<> ban_person(RequestContext& context) {
  const RoomRef room = context.open_room(Role::own);
  const PersonId id = parse_person_id(context.path_parameters.at(1));
  const std::string visitor_hash =
      co_await await_on(room->get_loop(), [&] { return room->presence->disconnect_member(id); });
  // A replay's id gives access too.
  context.services.replays.close_room_histories(context.get_resource_name());
  const RoomCatalog::MetadataEdit edit = [&](RoomMetadata& metadata) { ban_visitor(metadata, visitor_hash); };
  if (!visitor_hash.empty()) co_await change_as_owner(context, edit);
  context.respond(net::Response{204});
}

Awaitable<> delete_room(RequestContext& context) {
  const RoomCatalog::MetadataEdit authorize = [&](const RoomMetadata& metadata) {
    require_role(Role::own, metadata, context.client.credentials);
  };
  co_await await_value([&](auto callback) {
    context.services.rooms.get_catalog().remove(context.get_resource_name(), authorize, callback);
  });
  context.respond(net::Response{204});
}

}  // namespace pond::web
