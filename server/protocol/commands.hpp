#pragma once

#include <array>
#include <string_view>
#include <tuple>

#include "protocol/json_fields.hpp"
#include "sim/command.hpp"
#include "sim/state.hpp"

/// Validation and serialization of commands, shared by the WebSocket, the HTTP API and logs.
namespace pond {

inline constexpr Range<double> damping_range{0.9, 0.999};

/// About 150,000 years, and exact in a JavaScript number.
inline constexpr Range<Tick> tick_range{0, Tick{1} << 48};

/// In the order of `Command`'s alternatives.
inline constexpr std::array<std::string_view, std::variant_size_v<Command>> command_types = {
    "splash", "island", "rain", "damping", "pause", "reset", "clear", "look", "mask"};

/// Returns `command_types` followed by `others`.
template <class... Names>
constexpr auto extend_command_types(Names... others) {
  return std::apply(
      [&](auto... commands) {
        return std::array{commands..., std::string_view(others)...};
      },
      command_types);
}

/// Consumes and returns the field `type`, which must be in `types`, and uses it as the object's description.
std::string_view consume_type(JsonObjectReader& fields, std::span<const std::string_view> types);

/// Validates a command against `pond_size`, or throws a `RequestError`. `type` must be in `command_types`.
Command read_command(std::string_view type, const JsonObjectReader& fields, Size pond_size);

/// Adds `type` and the fields that differ from their defaults.
void write_command(const Command& command, Json& object);

/// Reads the name of a look.
Look read_look(const JsonField& field);

/// Reads `width`, `height` and `look`, which all have defaults.
PondConfig read_config(const JsonObjectReader& fields);

}  // namespace pond
