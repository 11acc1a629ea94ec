#include "protocol/log_line.hpp"

#include "protocol/error_helpers.hpp"
#include "scenes/scene.hpp"
#include "support/catch.hpp"

namespace pond::testing {

TEST_CASE("every command round-trips through its log line", "[protocol]") {
  const Scene scene = make_random_scene({90, 70}, 3, 2000);
  std::array<bool, std::variant_size_v<Command>> has_seen{};
  for (Tick tick = 0; tick < std::ssize(scene.ticks); ++tick) {
    for (const Command& command : scene.ticks[tick]) {
      const LogLine line{tick, command};
      if (parse_log_line(format_log_line(line), scene.config.size) != line) FAIL(format_log_line(line));
      has_seen.at(command.index()) = true;
    }
  }
  CHECK(std::count(has_seen.begin(), has_seen.end(), false) == 0);
}

TEST_CASE("log lines are written without default values", "[protocol]") {
  CHECK(format_log_header({{480, 270}, Look::paper, 1}) ==
        R"({"format":"pond-log","version":1,"width":480,"height":270,"look":"paper","seed":1})"
        "\n");
  CHECK(format_log_line({0, command::Splash{{{240, 135}, {240, 135}}}}) ==
        "{\"tick\":0,\"type\":\"splash\",\"x\":240,\"y\":135}\n");
  CHECK(format_log_line({9, HashEntry{0xab}}) ==
        "{\"tick\":9,\"type\":\"hash\",\"value\":\"00000000000000ab\"}\n");
  CHECK(format_log_line({779, EndEntry{}}) == "{\"tick\":779,\"type\":\"end\"}\n");
}

TEST_CASE("a header needs only its format and version, and a newer version is rejected as such",
          "[protocol]") {
  CHECK(parse_log_header(R"({"version":1.0,"format":"pond-log"})").config == PondConfig{});
  const auto get_result = [](std::string_view text) {
    return capture_error([&] { parse_log_header(text); });
  };
  CHECK(get_result(R"({"format":"pond-log","version":3,"depth":5})") ==
        "bad_log: the log's format version 3 is newer than this program reads (2); upgrade pond");
  CHECK(get_result(R"({"format":"pond-log","version":1,"room_id":"a"})").starts_with("unknown_field"));
  CHECK(get_result(R"({"format":"pond-log","version":2,"room_id":""})").starts_with("out_of_range"));
  CHECK(parse_log_header(format_log_header({}, "a")).room_id == "a");
  CHECK(get_result(R"({"format":"pond-log","version":1,"width":4097})") ==
        "out_of_range: width must be an integer from 16 to 4096, got 4097");
  CHECK(get_result(R"({"tick":0,"type":"reset"})").starts_with("bad_log: a log must begin with a header"));
}

TEST_CASE("ticks and hashes are checked", "[protocol]") {
  const auto get_result = [](std::string_view text) {
    return capture_error([&] { parse_log_line(text, {16, 16}); });
  };
  CHECK(get_result(R"({"tick":12.0,"type":"reset","id":4})") == "accepted");
  CHECK(get_result(R"({"type":"reset"})").starts_with("missing_field: tick is missing"));
  for (const std::string tick : {"-1", "1.5", "1e18", "18446744073709551616"}) {
    CHECK(get_result(R"({"type":"end","tick":)" + tick + '}')
              .starts_with("out_of_range: tick must be an integer"));
  }
  CHECK(get_result(R"({"tick":1,"type":"hash","value":"0x00000000000000"})") ==
        R"(out_of_range: value must be 16 hexadecimal digits, got "0x00000000000000")");
}

}  // namespace pond::testing
