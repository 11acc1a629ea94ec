#pragma once

#include <optional>
#include <string_view>

#include "protocol/json_fields.hpp"
#include "sim/state.hpp"

namespace pond {

/// The values of the `frames` query parameter, in order.
enum class FrameMode { deltas, whole, none };

/// The frame stream that a client requests.
struct ViewerOptions {
  FrameMode frames = FrameMode::deltas;
  int max_pictures_per_second = 60;
};

/// The initial settings of the room, used only if this request creates it.
struct RoomCreateOptions {
  PondConfig config;
  std::optional<double> damping;
};

/// The query parameters of a room's WebSocket URL.
struct JoinRequest {
  RoomCreateOptions create_options;
  ViewerOptions viewer;
  std::string page_id;            // a random id that a page keeps across reconnections
  std::optional<Rect> tile{};     // otherwise the whole pond
  std::string screen{};           // the client's screen name in the room's wall, or empty
  bool reports_progress = false;  // send `loading` messages before `hello`
};

/// Validates `query`. Like the other readers here, it throws a `RequestError` for an invalid value.
JoinRequest read_join_request(const JsonObjectReader& query);
/// Reads `width`, `height`, `look` and `damping`.
RoomCreateOptions read_create_options(const JsonObjectReader& fields);

/// Parses `X,Y,W,H`, in cells.
Rect parse_tile(std::string_view text);

/// Reads a plain name of at most 32 characters.
std::string read_screen_name(const JsonField& field);

/// The default room. Only the operator may give it an owner.
inline constexpr std::string_view main_room_name = "main";

/// Returns true if `name` is 1 to `max_length` letters, digits, `-` or `_`.
bool is_plain_name(std::string_view name, std::size_t max_length);

/// Throws `bad_room` unless `name` is a plain name of at most 64 characters: it is used in paths and URLs.
void check_room_name(std::string_view name);

}  // namespace pond
