#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/log_line.hpp"
#include "storage/byte_source.hpp"

namespace pond {

/// The start of a line.
struct LogPosition {
  std::uint64_t offset = 0;  // bytes
  std::uint64_t line = 1;

  void advance_past(std::string_view text) {
    offset += text.size();
    line += static_cast<std::uint64_t>(std::count(text.begin(), text.end(), '\n'));
  }
};

/// Reads a log line by line, in constant memory. Errors throw a `RequestError` with the message "NAME:LINE:
/// cause". Not thread-safe.
class LogReader {
 public:
  /// The size of each read from the `ByteSource`.
  static constexpr std::size_t chunk_bytes = 1 << 16;

  /// Reads the header. `name` is for messages.
  LogReader(ByteSource bytes, std::string name);

  const LogHeader& get_header() const { return header_; }
  const PondConfig& get_config() const { return header_.config; }
  const std::string& get_name() const { return name_; }

  /// Returns the next line, or empty at the end of the log.
  std::optional<LogLine> read_line();

  /// Returns the start of the line that `read_line` last returned, or the end of the complete lines after it
  /// returned empty.
  LogPosition get_last_position() const { return last_position_; }

  /// Returns the start of the next line.
  LogPosition get_next_position() const { return next_position_; }

  /// After `read_line` returned empty: the position for new lines, which overwrite a truncated line or the
  /// end line.
  LogPosition get_append_position() const { return end_line_position_.value_or(last_position_); }

  /// Continues from `position`. `previous_tick` is the tick of the line before it.
  void seek(LogPosition position, Tick previous_tick);

  /// Returns a warning once a truncated last line has been skipped.
  const std::optional<std::string>& get_warning() const { return warning_; }

 private:
  std::optional<std::string_view> read_nonblank_line();
  void skip_truncated_line();
  bool fill_buffer();
  std::string add_location(std::string_view cause) const;
  [[noreturn]] void throw_error(std::string_view cause) const;

  ByteSource bytes_;
  std::string name_;
  LogHeader header_;
  std::string buffer_;
  std::size_t consumed_bytes_ = 0;  // of `buffer_`
  LogPosition last_position_;
  LogPosition next_position_;
  bool ended_with_newline_ = true;
  Tick previous_tick_ = 0;
  std::optional<LogPosition> end_line_position_;
  std::optional<std::string> warning_;
};

/// Returns the tick of the last line, if that line is complete and within the last 1024 bytes.
std::optional<Tick> find_last_tick(const ByteSource& log, std::uint64_t length, Size pond_size);

}  // namespace pond
