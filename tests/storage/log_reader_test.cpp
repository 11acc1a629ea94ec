#include <regex>

#include "protocol/error_helpers.hpp"
#include "storage/logs.hpp"
#include "support/catch.hpp"

namespace pond::testing {
namespace {

std::vector<LogLine> read_all_lines(LogReader& reader) {
  std::vector<LogLine> lines;
  while (auto line = reader.read_line()) lines.push_back(std::move(*line));
  return lines;
}

std::vector<LogLine> parse_lines(const std::string& text) {
  LogReader reader = make_log_reader(text);
  std::vector<LogLine> lines = read_all_lines(reader);
  CHECK_FALSE(reader.get_warning());
  return lines;
}

const std::string canonical_log =
    small_header + R"({"tick":0,"type":"splash","x":12,"y":12,"from":[3,4],"power":2.5e-1}
{"tick":12,"type":"rain","on":true,"id":"é\u00e9"}
{"tick":12,"type":"pause","on":false}
{"tick":20,"type":"hash","value":"0123456789abcdef"}
{"tick":30,"type":"end"}
)";

}  // namespace

TEST_CASE("a log with a BOM, CRLF, whitespace or reordered fields reads like the canonical one",
          "[storage]") {
  const std::vector<LogLine> expected = parse_lines(canonical_log);
  REQUIRE(expected.size() == 5);
  const auto replace_pattern = [](const char* pattern, const char* replacement) {
    return std::regex_replace(canonical_log, std::regex(pattern), replacement);
  };
  for (const std::string& text : {"\xEF\xBB\xBF" + canonical_log, replace_pattern("\n", "\r\n"),
                                  "\n" + replace_pattern("\n", "\n \t\r\n\n  "), replace_pattern("\n$", ""),
                                  replace_pattern(":12,", ":12.0,"), replace_pattern(":", " : "),
                                  replace_pattern(R"(\{("tick":\d+),(.*)\})", "{$2,$1}")}) {
    CAPTURE(text);
    REQUIRE(text != canonical_log);
    CHECK(parse_lines(text) == expected);
  }
}

TEST_CASE("a log that arrives a byte at a time reads the same", "[storage]") {
  LogReader reader(
      [whole = make_text_source(canonical_log)](std::uint64_t offset, std::span<char> buffer) {
        return whole(offset, buffer.first(1));
      },
      "pipe");
  CHECK(read_all_lines(reader) == parse_lines(canonical_log));
}

TEST_CASE("a log truncated at any byte gives its complete lines and a warning", "[storage]") {
  const std::vector<LogLine> all = parse_lines(canonical_log);
  const std::string zeros(GENERATE(0, 100), '\0');  // as a power cut may leave
  for (std::size_t length = small_header.size(); length < canonical_log.size(); ++length) {
    const std::string prefix = canonical_log.substr(0, length);
    CAPTURE(prefix, zeros.size());
    const bool lacks_only_newline = canonical_log[length] == '\n' && zeros.empty();
    const auto complete_line_count =
        std::count(prefix.begin(), prefix.end(), '\n') + (lacks_only_newline ? 1 : 0);
    const bool is_truncated = !zeros.empty() || (!lacks_only_newline && prefix.back() != '\n');

    LogReader reader = make_log_reader(prefix + zeros);
    CHECK(read_all_lines(reader) == std::vector(all.begin(), all.begin() + complete_line_count - 1));
    const std::string warning = "test.jsonl:" + std::to_string(complete_line_count + 1) +
                                ": the last line is truncated, so it was not played";
    CHECK(reader.get_warning().value_or("") == (is_truncated ? warning : ""));
    const bool ends_in_the_end_line = complete_line_count == 6;
    CHECK(reader.get_append_position().offset ==
          (is_truncated || ends_in_the_end_line ? prefix.rfind('\n') + 1 : length));
  }
}

TEST_CASE("a log truncated inside its header is reported as such", "[storage]") {
  for (std::size_t length = 1; length < small_header.size() - 1; ++length) {
    CHECK(capture_error([&] { make_log_reader(small_header.substr(0, length)); }) ==
          "bad_log: test.jsonl:1: the log is truncated inside its header");
  }
}

TEST_CASE("a log error names the file, line and cause", "[storage]") {
  const std::string reset = "{\"tick\":5,\"type\":\"reset\"}\n";
  const std::string only_objects =
      "each line must be one JSON object, with no comments and no array around them";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "1: the log is empty"},
      {"{\n  \"format\": \"pond-log\"\n}", "1: the header must be complete on one line"},
      {"[\n" + small_header, "1: " + only_objects + R"(; got "[")"},
      {small_header + "# a note\n", "2: " + only_objects + R"(; got "# a note")"},
      {std::regex_replace(canonical_log, std::regex("\n"), "\r"),
       "1: lines must end in LF or CRLF, not in CR alone"},
      {std::string("\xFF\xFE{\0\"\0", 6),
       "1: the text holds a NUL byte; it must be UTF-8, not UTF-16 or binary"},
      {small_header + "\n\n{\"tick\":1,\"type\":\"splash\",\"x\":32,\"y\":1}",
       "4: x must be at least 0 and below 32, got 32"},
      {small_header + reset + R"({"tick":4,"type":"reset"})",
       "3: tick 4 follows tick 5; ticks must never decrease"},
      {small_header + "{\"tick\":1,\n" + reset, "2: the JSON must be complete on one line"},
      {small_header + "{\"tick\":1,\"type\":\"end\"}\n" + reset, "3: a line follows the end line"},
      {small_header + reset + small_header, "3: a second header; a file holds only one log"},
      {small_header + std::string(5 << 20, '{'), "2: the line is longer than 4194304 bytes"},
  };
  for (const auto& item : cases) {
    CHECK(capture_error([&] { parse_lines(item.first); }) == "bad_log: test.jsonl:" + item.second);
  }
}

}  // namespace pond::testing
