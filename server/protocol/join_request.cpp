#include "protocol/join_request.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/format.h>

#include "protocol/commands.hpp"

namespace pond {

bool is_plain_name(std::string_view name, std::size_t max_length) {
  const auto is_plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-' || c == '_';
  };
  return !name.empty() && name.size() <= max_length && std::all_of(name.begin(), name.end(), is_plain);
}

JoinRequest read_join_request(const JsonObjectReader& query) {
  constexpr std::array<std::string_view, 3> frame_mode_names = {"deltas", "whole", "none"};
  query.reject_unknown_fields(
      {"width", "height", "look", "damping", "frames", "fps", "page", "tile", "screen", "progress"});
  JoinRequest request{read_create_options(query), {}, {}};
  if (query["page"]) request.page_id = query["page"].read_string(64);
  if (query["tile"]) request.tile = parse_tile(query["tile"].read_string(64));
  if (query["screen"]) request.screen = read_screen_name(query["screen"]);
  request.reports_progress = query["progress"].read_flag_or(false);
  ViewerOptions& viewer = request.viewer;
  if (query["frames"]) {
    viewer.frames = static_cast<FrameMode>(query["frames"].read_enum_index(frame_mode_names));
  }
  viewer.max_pictures_per_second = query["fps"].read_int_or(viewer.max_pictures_per_second, {1, 60});
  return request;
}

RoomCreateOptions read_create_options(const JsonObjectReader& fields) {
  return {read_config(fields), fields["damping"].read_optional_number(damping_range)};
}

Rect parse_tile(std::string_view text) {
  Rect tile;
  const char* cursor = text.data();
  const char* const end = cursor + text.size();
  bool is_valid = true;
  for (int* number : {&tile.x, &tile.y, &tile.width, &tile.height}) {
    if (number != &tile.x) is_valid = is_valid && cursor != end && *cursor++ == ',';
    const auto [after, error] = std::from_chars(cursor, end, *number);
    is_valid = is_valid && error == std::errc() && *number >= 0 && *number <= max_side;
    cursor = after;
  }
  if (is_valid && cursor == end && !tile.empty()) return tile;
  throw RequestError(
      ErrorCode::out_of_range,
      fmt::format("tile must be X,Y,W,H in cells, such as 0,0,240,135, got {}", quote_text(text)));
}

std::string read_screen_name(const JsonField& field) {
  const std::string_view name = field.read_string(32);
  if (!is_plain_name(name, 32)) {
    field.throw_invalid(ErrorCode::out_of_range, "1 to 32 letters (A-Z, a-z), digits, - or _");
  }
  return std::string(name);
}

void check_room_name(std::string_view name) {
  constexpr std::size_t max_length = 64;
  if (is_plain_name(name, max_length)) return;
  throw RequestError(ErrorCode::bad_room,
                     fmt::format("a room's name must be 1 to {} letters (A-Z, a-z), digits, - or _, got {}",
                                 max_length, quote_text(name)));
}

}  // namespace pond
