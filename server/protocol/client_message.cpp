#include "protocol/client_message.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "protocol/commands.hpp"

namespace pond {
namespace {

constexpr std::size_t max_id_bytes = 64;
constexpr std::size_t max_name_bytes = 96;
constexpr Range<double> speed_range{0.25, 16};

std::string read_id(const JsonField& field) {
  if (!field) return {};
  const Json& id = field.get_json();
  if (!id.is_number() && !id.is_string()) field.throw_invalid(ErrorCode::wrong_type, "a number or a string");
  if (id.is_string()) field.read_string(max_id_bytes);
  return to_text(id);
}

message::Introduce read_introduce(const JsonObjectReader& fields) {
  fields.reject_unknown_fields({"name", "colour"});
  const std::string_view name = fields["name"].read_string(max_name_bytes);
  if (name.empty() ||
      std::any_of(name.begin(), name.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; })) {
    fields["name"].throw_invalid(ErrorCode::out_of_range, "one line of text");
  }
  const std::string_view colour = fields["colour"].read_string(7);
  if (colour.size() != 7 || colour[0] != '#' ||
      colour.find_first_not_of("0123456789abcdefABCDEF", 1) != std::string_view::npos) {
    fields["colour"].throw_invalid(ErrorCode::out_of_range, "a colour such as #ff8800");
  }
  return {std::string(name), std::string(colour)};
}

decltype(ClientMessage::body) read_body(JsonObjectReader& fields, Size pond_size) {
  static constexpr auto types =
      extend_command_types("seen", "watch", "ping", "introduce", "pointer", "playback", "report");
  const std::string_view type = consume_type(fields, types);
  if (type == "seen") {
    fields.reject_unknown_fields({"count"});
    return message::Seen{static_cast<std::uint64_t>(fields["count"].read_int64(tick_range))};
  }
  if (type == "watch") {
    fields.reject_unknown_fields({"on"});
    return message::Watch{fields["on"].read_bool()};
  }
  if (type == "ping") {
    fields.reject_unknown_fields({});
    return message::Ping{};
  }
  if (type == "introduce") return read_introduce(fields);
  if (type == "pointer") {
    fields.reject_unknown_fields({"x", "y"});
    if (!fields["x"] && !fields["y"]) return message::Pointer{};
    return message::Pointer{
        Point{fields["x"].read_coordinate(pond_size.width), fields["y"].read_coordinate(pond_size.height)}};
  }
  if (type == "report") {
    fields.reject_unknown_fields({"fps", "lag_ms"});
    return message::Report{fields["fps"].read_number({0, 1000}), fields["lag_ms"].read_number({-1e9, 1e9})};
  }
  if (type == "playback") {
    fields.reject_unknown_fields({"playing", "tick", "speed", "loop", "skip_idle"});
    return message::Playback{fields["playing"].read_optional_bool(),
                             fields["tick"].read_optional_int64(tick_range),
                             fields["speed"].read_optional_number(speed_range),
                             fields["loop"].read_optional_bool(), fields["skip_idle"].read_optional_bool()};
  }
  return read_command(type, fields, pond_size);
}

}  // namespace

ClientMessage parse_client_message(std::string_view text, Size pond_size) {
  std::string id;
  try {
    const Json object = parse_json(text);
    JsonObjectReader fields(object, "a message");
    id = read_id(fields.consume_field("id"));
    return {id, read_body(fields, pond_size)};
  } catch (const RequestError& error) {
    return {id, error};
  }
}

}  // namespace pond
