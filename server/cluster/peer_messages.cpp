#include "cluster/peer_messages.hpp"

#include <array>
#include <limits>
#include <string_view>

#include "protocol/commands.hpp"
#include "protocol/json_fields.hpp"

namespace pond::cluster {
namespace {

// `PeerChannel` limits the size of a whole message.
constexpr std::size_t any_length = std::numeric_limits<std::size_t>::max();
constexpr Range<double> peer_number_range{-1e15, 1e15};
constexpr Range<std::int64_t> age_ns_range{-(std::int64_t{1} << 62), std::int64_t{1} << 62};

// Each is in the order of its variant's alternatives. Those of `StreamEvent` stand for `ViewEvent`.
constexpr auto to_owner_types = std::to_array<std::string_view>(
    {"heartbeat", "join", "add_member", "remove_member", "presence", "commands", "subscribe", "unsubscribe"});
constexpr auto to_relay_types = std::to_array<std::string_view>(
    {"heartbeat_response", "metadata", "join_response", "disconnect", "command_result", "room_closed",
     "hello", "settings", "clock", "text", "restart", "delta", "key_frame", "picture", "view_error"});
static_assert(to_owner_types.size() == std::variant_size_v<to_owner::Message>);
static_assert(to_relay_types.size() ==
              std::variant_size_v<to_relay::Message> - 1 + std::variant_size_v<StreamEvent>);

/// Uses the client's format, so that `parse_client_message` validates it.
Json serialize_presence(const PresenceMessage& presence) {
  if (const auto* introduction = std::get_if<message::Introduce>(&presence)) {
    return {{"type", "introduce"}, {"name", introduction->name}, {"colour", introduction->colour}};
  }
  if (const auto* report = std::get_if<message::Report>(&presence)) {
    return {{"type", "report"}, {"fps", report->fps}, {"lag_ms", report->lag_ms}};
  }
  const auto& cell = std::get<message::Pointer>(presence).cell;
  return cell ? Json{{"type", "pointer"}, {"x", cell->x}, {"y", cell->y}} : Json{{"type", "pointer"}};
}

/// A visitor that adds the fields of a message to `head` and `bytes`.
struct PeerMessageWriter : EncodedMessage {
  explicit PeerMessageWriter(std::string_view type) : EncodedMessage{Json::object(), {}} {
    head.get_ref<Json::object_t&>().reserve(8);  // growing would copy every field
    head["type"] = type;
  }

  void operator()(const to_owner::Heartbeat& message) { head["sent_time"] = message.sent_time.count(); }
  void operator()(const to_owner::Join& message) { head["key_hash"] = message.key_hash; }
  void operator()(const to_owner::AddMember& message) {
    head["person"] = message.person_id;
    head["visitor_hash"] = message.visitor_hash;
    head["page"] = message.page_id;
    head["screen"] = message.screen;
    head["age_ns"] = message.age.count();
  }
  void operator()(const to_owner::RemoveMember& message) { head["person"] = message.person_id; }
  void operator()(const to_owner::Presence& message) {
    head["person"] = message.person_id;
    head["message"] = serialize_presence(message.message);
  }
  void operator()(const to_owner::SubmitCommands& message) {
    head["request"] = message.request_id;
    Json& list = head["commands"] = Json::array();
    for (const Command& command : message.commands) write_command(command, list.emplace_back(Json::object()));
  }
  void operator()(const to_owner::Subscribe& message) {
    head["view"] = message.view_id;
    head["rect"] = {message.view.x, message.view.y, message.view.width, message.view.height};
    head["deltas"] = message.mode.deltas;
    head["hello"] = message.mode.hello;
    head["key_frame"] = message.mode.key_frame;
    head["picture_after"] = message.mode.picture_after ? Json(*message.mode.picture_after) : Json();
  }
  void operator()(const to_owner::Unsubscribe& message) { head["view"] = message.view_id; }

  void operator()(const to_relay::HeartbeatResponse& message) {
    head["sent_time"] = message.sent_time.count();
    head["owner_time"] = message.owner_time.count();
    head["load_progress"] = message.load_progress;
  }
  void operator()(const to_relay::Metadata& message) {
    head["metadata"] = format_room_metadata(*message.metadata);
  }
  void operator()(const to_relay::JoinResponse& /*message*/) {}
  void operator()(const to_relay::DisconnectMember& message) {
    head["person"] = message.person_id;
    (*this)(message.error);
  }
  void operator()(const to_relay::CommandResult& message) {
    head["request"] = message.request_id;
    if (!message.tick) return (*this)(message.tick.get_error());
    head["tick"] = *message.tick;
  }
  void operator()(const to_relay::RoomClosed& message) { (*this)(message.error); }
  void operator()(const to_relay::ViewEvent& message) {
    head["view"] = message.view_id;
    std::visit(*this, message.event);
  }

  void operator()(const HelloEvent& hello) {
    (*this)(hello.state);
    hello.clock ? (*this)(*hello.clock) : void(head["clock"] = nullptr);
    Json& list = head["messages"] = Json::array();
    for (const SharedText& text : hello.extra_messages) list.push_back(*text);
  }
  void operator()(const SettingsEvent& event) {
    head["tick"] = event.tick;
    write_settings(event.settings, head);
  }
  void operator()(const ClockEvent& clock) {
    head["clock"] = {{"tick", clock.tick}, {"due_time", clock.due_time.count()}};
  }
  void operator()(const TextEvent& event) {
    head["policy"] = event.policy;
    bytes = {reinterpret_cast<const std::uint8_t*>(event.text->data()), event.text->size()};
  }
  void operator()(const RestartEvent& restart) {
    head["sequence"] = restart.first_sequence ? Json(*restart.first_sequence) : Json();
  }
  void operator()(const Delta& delta) {
    head["sequence"] = delta.sequence;
    head["still"] = delta.is_still;
    bytes = *delta.bytes;
  }
  void operator()(const KeyFrame& key_frame) {
    head["sequence"] = key_frame.next_sequence;
    bytes = *key_frame.bytes;
  }
  void operator()(const WholePicture& picture) {
    head["version"] = picture.version;
    head["still"] = picture.is_still;
    bytes = *picture.bytes;
  }
  void operator()(const RequestError& error) { head["error"] = serialize_error(error); }
};

template <class Message>
EncodedMessage write_peer_message(std::string_view type, const Message& message) {
  PeerMessageWriter writer(type);
  std::visit(writer, message);
  return {std::move(writer.head), writer.bytes};
}

/// Exact for all 64 bits, unlike `JsonField::read_int64`.
std::uint64_t read_uint64(const JsonField& field) {
  if (!field.get_json().is_number_unsigned()) {
    field.throw_invalid(ErrorCode::wrong_type, "an unsigned integer");
  }
  return field.get_json().get<std::uint64_t>();
}

std::optional<std::uint64_t> read_nullable_uint64(const JsonField& field) {
  return field.get_json().is_null() ? std::nullopt : std::optional(read_uint64(field));
}

std::string read_text(const JsonField& field) {
  return std::string(field.read_string(any_length));
}

ServerTime read_server_time(const JsonField& field) {
  return ServerTime(field.read_number(peer_number_range));
}

Rect read_view_rect(const JsonField& field) {
  const auto numbers = field.read_array({4, 4});
  return {numbers[0].read_int({0, max_side}), numbers[1].read_int({0, max_side}),
          numbers[2].read_int({1, max_side}), numbers[3].read_int({1, max_side})};
}

PresenceMessage read_presence(const JsonField& field, Size pond_size) {
  const auto body = parse_client_message(to_text(field.get_json()), pond_size).body;
  if (const auto* introduction = std::get_if<message::Introduce>(&body)) return *introduction;
  if (const auto* report = std::get_if<message::Report>(&body)) return *report;
  if (const auto* pointer = std::get_if<message::Pointer>(&body)) return *pointer;
  field.throw_invalid(ErrorCode::wrong_type, "a valid introduce, pointer or report message");
}

std::vector<Command> read_command_list(const JsonField& field, Size pond_size) {
  std::vector<Command> commands;
  for (const JsonField& element : field.read_array({0, any_length})) {
    JsonObjectReader fields(element.get_json(), "a command");
    commands.push_back(read_command(consume_type(fields, command_types), fields, pond_size));
  }
  return commands;
}

SettingsEvent read_settings_event(const JsonObjectReader& fields) {
  const JsonObjectReader rain(fields["rain"].get_json(), "rain");
  return {fields["tick"].read_int64(tick_range),
          {read_look(fields["look"]), fields["damping"].read_number(peer_number_range),
           fields["paused"].read_bool(), rain["on"].read_bool(), rain["rate"].read_number(peer_number_range),
           rain["power"].read_number(peer_number_range)}};
}

ClockEvent read_clock_event(const JsonField& field) {
  const JsonObjectReader fields(field.get_json(), "clock");
  return {fields["tick"].read_int64(tick_range), read_server_time(fields["due_time"])};
}

StreamEvent read_stream_event(std::string_view type, const JsonObjectReader& fields, ByteSpan bytes) {
  const auto copy_bytes = [&] {
    return std::make_shared<const std::vector<std::uint8_t>>(bytes.begin(), bytes.end());
  };
  if (type == "delta") {
    return Delta{copy_bytes(), read_uint64(fields["sequence"]), fields["still"].read_bool()};
  }
  if (type == "key_frame") return KeyFrame{copy_bytes(), read_uint64(fields["sequence"])};
  if (type == "picture") {
    return WholePicture{copy_bytes(), read_uint64(fields["version"]), fields["still"].read_bool()};
  }
  if (type == "restart") return RestartEvent{read_nullable_uint64(fields["sequence"])};
  if (type == "settings") return read_settings_event(fields);
  if (type == "clock") return read_clock_event(fields["clock"]);
  if (type == "text") {
    const int policy = fields["policy"].read_int({0, static_cast<int>(DeliveryPolicy::droppable)});
    return TextEvent{make_shared_text({bytes.begin(), bytes.end()}), static_cast<DeliveryPolicy>(policy)};
  }
  if (type == "view_error") return parse_error(fields["error"].get_json());
  HelloEvent hello{read_settings_event(fields)};
  if (!fields["clock"].get_json().is_null()) hello.clock = read_clock_event(fields["clock"]);
  for (const JsonField& text : fields["messages"].read_array({0, any_length})) {
    hello.extra_messages.push_back(make_shared_text(read_text(text)));
  }
  return hello;
}

}  // namespace

EncodedMessage encode_message(const to_owner::Message& message) {
  return write_peer_message(to_owner_types.at(message.index()), message);
}

EncodedMessage encode_message(const to_relay::Message& message) {
  const auto* view_event = std::get_if<to_relay::ViewEvent>(&message);
  const std::size_t event_index = view_event != nullptr ? view_event->event.index() : 0;
  return write_peer_message(to_relay_types.at(message.index() + event_index), message);
}

to_owner::Message decode_message_to_owner(const Json& head, Size pond_size) {
  JsonObjectReader fields(head, "a peer message");
  const std::string_view type = consume_type(fields, to_owner_types);
  if (type == "heartbeat") return to_owner::Heartbeat{read_server_time(fields["sent_time"])};
  if (type == "join") return to_owner::Join{read_text(fields["key_hash"])};
  if (type == "add_member") {
    return to_owner::AddMember{read_uint64(fields["person"]), read_text(fields["visitor_hash"]),
                               read_text(fields["page"]), read_text(fields["screen"]),
                               std::chrono::nanoseconds(fields["age_ns"].read_int64(age_ns_range))};
  }
  if (type == "remove_member") return to_owner::RemoveMember{read_uint64(fields["person"])};
  if (type == "presence") {
    return to_owner::Presence{read_uint64(fields["person"]), read_presence(fields["message"], pond_size)};
  }
  if (type == "commands") {
    return to_owner::SubmitCommands{read_uint64(fields["request"]),
                                    read_command_list(fields["commands"], pond_size)};
  }
  if (type == "unsubscribe") return to_owner::Unsubscribe{read_uint64(fields["view"])};
  return to_owner::Subscribe{
      read_uint64(fields["view"]),
      read_view_rect(fields["rect"]),
      {fields["deltas"].read_bool(), fields["hello"].read_bool(), fields["key_frame"].read_bool(),
       read_nullable_uint64(fields["picture_after"])}};
}

to_relay::Message decode_message_to_relay(const Json& head, ByteSpan bytes) {
  JsonObjectReader fields(head, "a peer message");
  const std::string_view type = consume_type(fields, to_relay_types);
  const auto read_error = [&] { return parse_error(fields["error"].get_json()); };
  if (type == "heartbeat_response") {
    return to_relay::HeartbeatResponse{read_server_time(fields["sent_time"]),
                                       read_server_time(fields["owner_time"]),
                                       fields["load_progress"].read_number({0, 1})};
  }
  if (type == "metadata") {
    return to_relay::Metadata{std::make_shared<const RoomMetadata>(
        parse_room_metadata(fields["metadata"].read_string(any_length)))};
  }
  if (type == "join_response") return to_relay::JoinResponse{};
  if (type == "disconnect") return to_relay::DisconnectMember{read_uint64(fields["person"]), read_error()};
  if (type == "command_result") {
    return to_relay::CommandResult{
        read_uint64(fields["request"]),
        fields["error"] ? Result<Tick>(read_error()) : fields["tick"].read_int64(tick_range)};
  }
  if (type == "room_closed") return to_relay::RoomClosed{read_error()};
  return to_relay::ViewEvent{read_uint64(fields["view"]), read_stream_event(type, fields, bytes)};
}

Json serialize_error(const RequestError& error) {
  return {{"code", get_name(error.get_code())}, {"message", error.what()}};
}

RequestError parse_error(const Json& object) {
  const JsonObjectReader fields(object, "error");
  return {parse_error_code(fields["code"].read_string(any_length)), read_text(fields["message"])};
}

Json serialize_create_options(const RoomCreateOptions& options) {
  Json object{{"width", options.config.size.width},
              {"height", options.config.size.height},
              {"look", get_style(options.config.look).name}};
  if (options.damping) object["damping"] = *options.damping;
  return object;
}

}  // namespace pond::cluster
