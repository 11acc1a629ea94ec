#include "storage/log_reader.hpp"

#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "protocol/json.hpp"

namespace pond {
namespace {

constexpr std::size_t max_line_bytes = 4 << 20;  // well above the largest command that a server accepts
constexpr std::string_view whitespace = " \t\r\n";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Describes common formatting mistakes more precisely than the JSON parser does.
std::string describe_parse_error(const RequestError& error, std::string_view line) {
  if (error.get_code() != ErrorCode::bad_json || line.find('\0') != std::string_view::npos) {
    return error.what();
  }
  if (!line.starts_with('{')) {
    return fmt::format("each line must be one JSON object, with no comments and no array around them; got {}",
                       quote_text(line));
  }
  if (line.find('\r') != std::string_view::npos) return "lines must end in LF or CRLF, not in CR alone";
  return error.what();
}

/// After a power cut, some file systems leave zeros where the last writes would have been.
bool ends_in_zeros(std::string_view line) {
  return line.ends_with('\0') && line.find('\0') == line.find_last_not_of('\0') + 1;
}

}  // namespace

LogReader::LogReader(ByteSource bytes, std::string name) : bytes_(std::move(bytes)), name_(std::move(name)) {
  const auto text = read_nonblank_line();
  if (!text) throw_error("the log is empty");
  try {
    header_ = parse_log_header(*text);
  } catch (const TruncatedJsonError& error) {
    if (!text->starts_with('{')) throw_error(describe_parse_error(error, *text));
    throw_error(ended_with_newline_ ? "the header must be complete on one line"
                                    : "the log is truncated inside its header");
  } catch (const RequestError& error) {
    throw_error(describe_parse_error(error, *text));
  }
}

std::optional<LogLine> LogReader::read_line() {
  const auto text = read_nonblank_line();
  if (!text) return std::nullopt;
  LogLine line;
  try {
    line = parse_log_line(*text, header_.config.size);
  } catch (const RequestError& error) {
    const bool is_incomplete =
        dynamic_cast<const TruncatedJsonError*>(&error) != nullptr && text->starts_with('{');
    if (!is_incomplete && !ends_in_zeros(*text)) throw_error(describe_parse_error(error, *text));
    skip_truncated_line();
    return std::nullopt;
  }
  if (end_line_position_) throw_error("a line follows the end line");
  if (line.tick < previous_tick_) {
    throw_error(fmt::format("tick {} follows tick {}; ticks must never decrease", line.tick, previous_tick_));
  }
  previous_tick_ = line.tick;
  if (std::holds_alternative<EndEntry>(line.entry)) end_line_position_ = last_position_;
  return line;
}

void LogReader::seek(LogPosition position, Tick previous_tick) {
  buffer_.clear();
  consumed_bytes_ = 0;
  last_position_ = next_position_ = position;
  previous_tick_ = previous_tick;
  end_line_position_.reset();
}

void LogReader::skip_truncated_line() {
  const LogPosition truncated = last_position_;
  const bool is_last = !read_nonblank_line();
  last_position_ = next_position_ = truncated;
  if (!is_last) throw_error("the JSON must be complete on one line");
  warning_ = add_location("the last line is truncated, so it was not played");
}

/// Returns the next non-blank line, valid until the next call.
std::optional<std::string_view> LogReader::read_nonblank_line() {
  for (;;) {
    last_position_ = next_position_;
    std::size_t end = buffer_.find('\n', consumed_bytes_);
    while (end == std::string::npos && fill_buffer()) end = buffer_.find('\n');
    if (consumed_bytes_ == buffer_.size()) return std::nullopt;

    ended_with_newline_ = end != std::string::npos;
    end = ended_with_newline_ ? end + 1 : buffer_.size();
    std::string_view text = std::string_view(buffer_).substr(consumed_bytes_, end - consumed_bytes_);
    consumed_bytes_ = end;
    next_position_ = {last_position_.offset + text.size(), last_position_.line + 1};

    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(whitespace)));
    if (!text.empty()) return text.substr(0, text.find_last_not_of(whitespace) + 1);
  }
}

bool LogReader::fill_buffer() {
  buffer_.erase(0, std::exchange(consumed_bytes_, 0));
  const std::size_t buffered_bytes = buffer_.size();
  if (buffered_bytes > max_line_bytes) {
    throw_error(fmt::format("the line is longer than {} bytes", max_line_bytes));
  }
  buffer_.resize(buffered_bytes + chunk_bytes);
  try {
    buffer_.resize(buffered_bytes + bytes_(next_position_.offset + buffered_bytes,
                                           std::span(buffer_).subspan(buffered_bytes)));
  } catch (const std::system_error& error) {
    throw_error("cannot be read: " + error.code().message());
  }
  return buffer_.size() > buffered_bytes;
}

std::string LogReader::add_location(std::string_view cause) const {
  return fmt::format("{}:{}: {}", name_, last_position_.line, cause);
}

void LogReader::throw_error(std::string_view cause) const {
  throw RequestError(ErrorCode::bad_log, add_location(cause));
}

std::optional<Tick> find_last_tick(const ByteSource& log, std::uint64_t length, Size pond_size) {
  std::string tail(std::min<std::uint64_t>(length, 1024), '\0');
  tail.resize(log(length - tail.size(), tail));
  try {
    return parse_log_line(tail.erase(0, tail.rfind('{')), pond_size).tick;
  } catch (const RequestError&) {
    return std::nullopt;
  }
}

}  // namespace pond
