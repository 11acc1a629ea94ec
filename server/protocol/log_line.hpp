#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "sim/command.hpp"
#include "sim/state.hpp"

/// Parsing and formatting of log lines: see proto/log.md. Parsers throw a `RequestError`. Formatted lines end
/// in a newline.
namespace pond {

/// The newest format version that this program reads.
inline constexpr int log_version = 2;

/// The first line of a log.
struct LogHeader {
  PondConfig config;
  /// If not empty, the log is served only together with room metadata that has the same id.
  std::string room_id{};
};

/// The state's hash once the line's tick has run.
struct HashEntry {
  std::uint64_t hash = 0;

  bool operator==(const HashEntry&) const = default;
};

/// Ends the log at the line's tick.
struct EndEntry {
  bool operator==(const EndEntry&) const = default;
};

/// Any line after the header.
struct LogLine {
  Tick tick = 0;
  std::variant<Command, HashEntry, EndEntry> entry;

  bool operator==(const LogLine&) const = default;
};

LogHeader parse_log_header(std::string_view text);
LogLine parse_log_line(std::string_view text, Size pond_size);

/// Writes version 1 unless there is a `room_id`, so that older programs read every log that they can.
std::string format_log_header(const PondConfig& config, std::string_view room_id = {});
std::string format_log_line(const LogLine& line);
/// Returns 16 hexadecimal digits.
std::string format_hash(std::uint64_t hash);

}  // namespace pond
