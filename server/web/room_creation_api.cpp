#include <fmt/format.h>

#include "assets/assets.hpp"
#include "base/random.hpp"
#include "protocol/commands.hpp"
#include "web/handlers.hpp"
#include "web/room_json.hpp"

namespace pond::web {
namespace {

constexpr std::size_t copy_chunk_bytes = 64 << 10;
constexpr Tick max_fork_tick = tick_range.max / 2;  // the new room's own ticks must still fit in a log
constexpr Range<std::size_t> owner_key_length{32, 64};

struct CreateRoomRequest {
  std::string name;
  std::string owner_key;
  bool is_idempotent = false;  // the client chose the key
  RoomMetadata metadata;
};

/// The error does not quote the value, which is a secret.
std::string read_owner_key(const Json& value) {
  std::string key = value.is_string() ? value.get<std::string>() : "";
  if (key.size() >= owner_key_length.min && is_plain_name(key, owner_key_length.max)) return key;
  throw RequestError(ErrorCode::out_of_range,
                     fmt::format("owner_key must be {} to {} random letters (A-Z, a-z), digits, - or _",
                                 owner_key_length.min, owner_key_length.max));
}

/// A fork starts from the policy and bans of `source`.
CreateRoomRequest read_create_request(const RequestContext& context, const JsonObjectReader& fields,
                                      const RoomMetadata& source = {}) {
  CreateRoomRequest request{
      {}, {}, static_cast<bool>(fields["owner_key"]), {source.policy, {}, source.banned_visitor_hashes}};
  request.owner_key =
      request.is_idempotent ? read_owner_key(fields["owner_key"].get_json()) : generate_owner_key();
  // Derived from the key, so that a repeated request names the same room.
  request.name =
      fields["name"] ? std::string(fields["name"].read_string(1000)) : derive_room_name(request.owner_key);
  check_room_name(request.name);
  request.metadata.policy.update(fields);
  request.metadata.key_hashes = hash_keys(derive_keys(Role::own, request.owner_key));
  if (request.name == main_room_name) context.require_operator();
  return request;
}

/// Responds and returns true if a duplicate of `request` has created the room.
Awaitable<bool> respond_if_duplicate(RequestContext& context, const CreateRoomRequest& request) {
  if (!request.is_idempotent) co_return false;
  const auto room = co_await context.services.room_service.find_room(request.name);
  if (!room || get_key_role(*room->metadata, request.owner_key) != Role::own) co_return false;
  context.respond(to_json(*room, {request.owner_key, {}}), 201);
  co_return true;
}

Awaitable<> create_and_respond(RequestContext& context, const CreateRoomRequest& request, InitialLog& log) {
  context.check_connected();
  log.client_id = context.client.client_id;
  context.consume_or_throw(Resource::new_rooms, 1);
  std::optional<RequestError> conflict;
  try {
    co_await context.services.room_service.create_room(context.client, request.name, request.metadata, log,
                                                       request.is_idempotent);
    // From the request, so that the key is delivered whatever has happened to the room since it was stored.
    const RoomSummary room{request.name, log.config, std::make_shared<const RoomMetadata>(request.metadata)};
    co_return context.respond(to_json(room, {request.owner_key, {}}), 201);
  } catch (const RequestError& error) {
    if (error.get_code() != ErrorCode::conflict) throw;
    conflict = error;
  }
  const bool is_duplicate = co_await respond_if_duplicate(context, request);
  if (!is_duplicate) throw RequestError(*conflict);
}

/// Copies the commands of `reader` up to `last_tick`, in canonical form. Its hash lines are dropped, since
/// nothing has verified them. The log ends with the hash of `state`, unless that is null.
InitialLog make_copied_log(LogReader reader, const PondConfig& config, Tick last_tick,
                           const std::shared_ptr<const PondState>& state) {
  auto read_chunk = [reader = std::move(reader), last_tick, state, has_ended = false]() mutable {
    std::string text;
    while (!has_ended && text.size() < copy_chunk_bytes) {
      const auto line = reader.read_line();
      has_ended = !line || line->tick > last_tick;
      if (!has_ended && std::holds_alternative<Command>(line->entry)) text += format_log_line(*line);
      if (has_ended && state) text += format_log_line({last_tick, HashEntry{compute_hash(*state)}});
    }
    return text;
  };
  return {config, std::move(read_chunk), state};
}

InitialLog make_empty_log(RoomCreateOptions options) {
  options.config.seed = generate_seed();
  std::string text = options.damping ? format_log_line({0, Command(command::Damping{*options.damping})}) : "";
  return {options.config, [text = std::move(text)]() mutable { return std::exchange(text, {}); }, nullptr};
}

InitialLog make_scene_log(const JsonObjectReader& fields) {
  constexpr std::string_view directory = "scenes/";
  std::vector<std::string_view> names;
  std::vector<std::string_view> logs;
  for (const Asset& asset : list_assets()) {
    if (!asset.path.starts_with(directory)) continue;
    names.push_back(asset.path.substr(directory.size(), asset.path.rfind('.') - directory.size()));
    logs.push_back(asset.contents);
  }
  LogReader reader(make_text_source(std::string(logs[fields["scene"].read_enum_index(names)])), "the scene");
  for (const std::string_view name : {"width", "height", "damping"}) {
    if (fields[name]) {
      fields[name].throw_invalid(ErrorCode::unknown_field, "left out, since the scene sets it");
    }
  }
  PondConfig config = reader.get_config();
  if (fields["look"]) config.look = read_look(fields["look"]);
  return make_copied_log(std::move(reader), config, tick_range.max, nullptr);
}

}  // namespace

Awaitable<> create_room(RequestContext& context) {
  const Json body = co_await context.read_json_body();
  const JsonObjectReader fields(body, "a room");
  fields.reject_unknown_fields(
      {"name", "owner_key", "width", "height", "look", "damping", "scene", "visibility", "guests", "locked"});
  const CreateRoomRequest request = read_create_request(context, fields);
  InitialLog log = fields["scene"] ? make_scene_log(fields) : make_empty_log(read_create_options(fields));
  const bool is_duplicate = co_await respond_if_duplicate(context, request);
  if (!is_duplicate) co_await create_and_respond(context, request, log);
}

Awaitable<> fork_replay(RequestContext& context) {
  const Json body = co_await context.read_json_body();
  ReplayRegistry& replays = context.services.replays;
  const auto replay = replays.get_source(context.get_resource_name())->get_index();
  const SharedMetadata source = replays.get_origin(context.get_resource_name()).metadata;
  const JsonObjectReader fields(body, "a fork");
  fields.reject_unknown_fields({"tick", "name", "owner_key", "visibility", "guests", "locked"});
  const Tick tick = fields["tick"].read_int64({0, std::min(max_fork_tick, replay->get_timeline().last_tick)});
  const CreateRoomRequest request = read_create_request(context, fields, source ? *source : RoomMetadata());
  const bool is_duplicate = co_await respond_if_duplicate(context, request);
  if (is_duplicate) co_return;

  context.check_connected();
  const auto replay_permit = context.acquire_replay_permit();
  const auto elapsed_time = context.charge_elapsed_time();
  context.consume_or_throw(Resource::log_bytes, 0);
  const auto fork_permit = acquire_or_throw(context.services.fork_quota, "forks");
  const auto cell_permit = context.reserve_cells(replay->get_config().size);
  const JobPtr job = context.create_job();
  std::uint64_t copied_bytes = 0;
  InitialLog log = co_await await_job(context, job, [&](const Job& seek) {
    const LogPlayer player = replay->create_player_at(tick, seek);
    copied_bytes = player.get_reader().get_last_position().offset;
    const auto state = std::make_shared<const PondState>(player.get_pond().get_state());
    return make_copied_log(replay->create_reader(), replay->get_config(), state->next_tick - 1, state);
  });
  context.consume_or_throw(Resource::log_bytes, copied_bytes);
  co_await create_and_respond(context, request, log);
}

}  // namespace pond::web
