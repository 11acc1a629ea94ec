#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/request_error.hpp"
#include "sim/command.hpp"

/// Messages from client to server: see proto/wire.md.
namespace pond {

inline constexpr std::size_t max_message_bytes = 64 << 10;

namespace message {

struct Seen {
  std::uint64_t count = 0;  // of binary messages decoded since the socket opened
};

struct Watch {
  bool on = true;
};

struct Ping {};

struct Introduce {
  std::string name;
  std::string colour;  // #rrggbb
};

struct Pointer {
  std::optional<Point> cell;  // empty when the pointer leaves the pond
};

/// Playback statistics of a wall screen.
struct Report {
  double fps = 0;
  double lag_ms = 0;  // from a tick's scheduled time to the arrival of its frame
};

/// Controls a replay. An empty field leaves that setting unchanged.
struct Playback {
  std::optional<bool> playing{};
  std::optional<Tick> tick{};
  std::optional<double> speed{};
  std::optional<bool> loop{};
  std::optional<bool> skip_idle{};
};

}  // namespace message

/// A parsed message, or its validation error.
struct ClientMessage {
  /// The `id` field as JSON text, to be echoed in the response. Empty if absent.
  std::string id;
  std::variant<RequestError, Command, message::Seen, message::Watch, message::Ping, message::Introduce,
               message::Pointer, message::Playback, message::Report>
      body;
};

/// Parses and validates `text`. For an invalid message, `body` is the error, and `id` is set if it was
/// readable.
ClientMessage parse_client_message(std::string_view text, Size pond_size);

}  // namespace pond
