#include <fmt/format.h>

#include "limits/command_admission.hpp"
#include "protocol/commands.hpp"
#include "protocol/server_message.hpp"
#include "web/handlers.hpp"
#include "web/room_json.hpp"

namespace pond::web {
namespace {

constexpr std::size_t max_commands_per_request = 1000;

Command read_posted_command(const Json& object, Size pond) {
  JsonObjectReader fields(object, "a command");
  fields.consume_field("id");  // ignored, so that a socket's message can be posted unchanged
  return read_command(consume_type(fields, command_types), fields, pond);
}

std::vector<Command> read_posted_commands(const Json& body, Size pond) {
  if (!body.is_array()) return {read_posted_command(body, pond)};
  std::vector<Command> commands;
  for (const JsonField& element :
       JsonField("the commands", &body).read_array({1, max_commands_per_request})) {
    commands.push_back(with_error_context(fmt::format("command {}", commands.size() + 1),
                                          [&] { return read_posted_command(element.get_json(), pond); }));
  }
  return commands;
}

Json serialize_pond_state(const Pond& pond) {
  Json water{{"tick", pond.get_last_tick()}, {"still", pond.is_still()}};
  write_settings(pond.get_settings(), water);
  return water;
}

}  // namespace

Awaitable<> list_rooms(RequestContext& context) {
  const Json query = context.get_query();
  const JsonObjectReader fields(query, "the query");
  fields.reject_unknown_fields({"offset", "limit"});
  const std::size_t offset = fields["offset"].read_int_or(0, {0, 1'000'000'000});
  const std::size_t limit = fields["limit"].read_int_or(100, {1, 1000});
  const RoomPage page = co_await context.services.room_service.list_public_rooms(offset, limit);
  context.limiter->charge(Resource::messages, static_cast<double>(page.rooms.size()) / 4,
                          context.worker.loop.now());
  Json rooms = Json::array();
  for (const RoomSummary& room : page.rooms) rooms.push_back(to_json(room));
  context.respond(Json{{"total", page.total}, {"rooms", std::move(rooms)}});
}

Awaitable<> get_room(RequestContext& context) {
  Json response =
      to_json(context.services.rooms.describe(context.get_resource_name()), context.client.credentials);
  const Json query = context.get_query();
  if (JsonObjectReader(query, "the query")["water"].read_flag_or(true)) {
    const RoomRef room = context.open_room(Role::view);
    const JobPtr job = context.create_job();
    Json water = co_await await_value<Json>(
        [&](auto callback) { room->inspect(serialize_pond_state, callback, job); });
    response["water"] = std::move(water);
  }
  context.require_role(Role::view);
  context.respond(response);
}

Awaitable<> post_commands(RequestContext& context) {
  const Json body = co_await context.read_json_body();
  const RoomCreateOptions defaults;
  // Validated first for a missing room, so that an invalid command does not create it.
  if (!context.services.rooms.get_catalog().contains(context.get_resource_name())) {
    read_posted_commands(body, defaults.config.size);
  }
  const RoomRef room = context.open_room(Role::play, defaults);
  const Size size = room->source->get_size();
  std::vector<Command> commands = read_posted_commands(body, size);

  EventLoop& loop = context.worker.loop;
  const SharedMetadata metadata = context.require_role(Role::play);
  const CommandSender sender{get_role(*metadata, context.client.credentials), metadata->policy,
                             *context.limiter};
  context.consume_or_throw(Resource::messages, commands.size());
  admit_commands(sender, commands, size, context.body_bytes, loop.now());

  // The room keeps running after the response, and counts against this client's quota meanwhile.
  loop.post_at(loop.now() + LiveSource::run_after_command_duration,
               [permit = context.limiter->acquire_pond_permit(room.get(), 0)] {});
  const Tick tick = co_await await_value<Tick>([&](auto callback) {
    room->get_loop().post([room, submitted = std::move(commands), callback]() mutable {
      room->submit_commands(std::move(submitted), callback);
    });
  });
  context.respond(Json{{"tick", tick}});
}

}  // namespace pond::web
