#include "protocol/log_line.hpp"

#include <charconv>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "protocol/commands.hpp"
#include "protocol/room_metadata.hpp"

namespace pond {
namespace {

constexpr std::string_view log_format_name = "pond-log";
constexpr Range<std::int64_t> safe_integer_range{0, (std::int64_t{1} << 53) - 1};
constexpr std::size_t state_hash_digits = 16;

std::uint64_t read_hash(const JsonField& field) {
  const std::string_view digits = field.read_string(state_hash_digits);
  const char* end = digits.data() + digits.size();
  std::uint64_t hash = 0;
  if (digits.size() != state_hash_digits || std::from_chars(digits.data(), end, hash, 16).ptr != end) {
    field.throw_invalid(ErrorCode::out_of_range, "16 hexadecimal digits");
  }
  return hash;
}

}  // namespace

LogHeader parse_log_header(std::string_view text) {
  const Json object = parse_json(text);
  JsonObjectReader fields(object, "the header");
  if (!fields["format"] || fields["format"].get_json() != log_format_name) {
    throw RequestError(ErrorCode::bad_log,
                       R"(a log must begin with a header such as {"format":"pond-log","version":1})");
  }
  const std::int64_t version = fields["version"].read_int64({1, safe_integer_range.max});
  if (version > log_version) {
    throw RequestError(
        ErrorCode::bad_log,
        fmt::format("the log's format version {} is newer than this program reads ({}); upgrade pond",
                    version, log_version));
  }
  std::string room_id;
  if (version >= 2 && fields["room_id"]) room_id = read_room_id(fields.consume_field("room_id"));
  fields.reject_unknown_fields({"format", "version", "width", "height", "look", "seed"});
  PondConfig config = read_config(fields);
  if (fields["seed"]) config.seed = static_cast<std::uint64_t>(fields["seed"].read_int64(safe_integer_range));
  return {config, room_id};
}

LogLine parse_log_line(std::string_view text, Size pond_size) {
  static constexpr auto types = extend_command_types("hash", "end");
  const Json object = parse_json(text);
  JsonObjectReader fields(object, "a line");
  if (fields["format"]) throw RequestError(ErrorCode::bad_log, "a second header; a file holds only one log");
  const std::string_view type = consume_type(fields, types);
  const Tick tick = fields.consume_field("tick").read_int64(tick_range);
  fields.consume_field("id");  // so that commands captured from a socket play as they are
  if (type == "hash") {
    fields.reject_unknown_fields({"value"});
    return {tick, HashEntry{read_hash(fields["value"])}};
  }
  if (type == "end") {
    fields.reject_unknown_fields({});
    return {tick, EndEntry{}};
  }
  return {tick, read_command(type, fields, pond_size)};
}

std::string format_log_header(const PondConfig& config, std::string_view room_id) {
  Json header{{"format", log_format_name},           {"version", room_id.empty() ? 1 : 2},
              {"width", config.size.width},          {"height", config.size.height},
              {"look", get_style(config.look).name}, {"seed", config.seed}};
  if (!room_id.empty()) header["room_id"] = room_id;
  return to_text(header) + '\n';
}

std::string format_log_line(const LogLine& line) {
  Json object{{"tick", line.tick}};
  if (const auto* command = std::get_if<Command>(&line.entry)) {
    write_command(*command, object);
  } else if (const auto* hash_entry = std::get_if<HashEntry>(&line.entry)) {
    object["type"] = "hash";
    object["value"] = format_hash(hash_entry->hash);
  } else {
    object["type"] = "end";
  }
  return to_text(object) + '\n';
}

std::string format_hash(std::uint64_t hash) {
  return fmt::format("{:016x}", hash);
}

}  // namespace pond
