#include "protocol/client_message.hpp"

#include <random>

#include <nlohmann/json.hpp>

#include "protocol/error_helpers.hpp"
#include "protocol/server_message.hpp"
#include "support/catch.hpp"

namespace pond::testing {
namespace {

ClientMessage parse_message(std::string_view text) {
  return parse_client_message(text, {480, 270});
}

Command parse_command(std::string_view text) {
  return std::get<Command>(parse_message(text).body);
}

std::string get_parse_result(std::string_view text) {
  const ClientMessage message = parse_message(text);
  const auto* error = std::get_if<RequestError>(&message.body);
  return error != nullptr ? format_error_text(*error) : "accepted";
}

std::string repeat_text(std::string_view text, std::size_t count) {
  std::string all;
  for (std::size_t i = 0; i < count; ++i) all += text;
  return all;
}

}  // namespace

TEST_CASE("commands are read with their defaults, and fractions round down", "[protocol]") {
  CHECK(parse_command(R"({"type":"splash","x":479.9,"y":0.5})") ==
        Command{command::Splash{{{479, 0}, {479, 0}}, 0.3, 3}});
  CHECK(parse_command(R"({"radius":12.0,"from":[1,2],"y":4,"x":3,"power":1,"type":"splash"})") ==
        Command{command::Splash{{{1, 2}, {3, 4}}, 1, 12}});
  CHECK(parse_command(R"({"type":"island","x":5,"y":6,"erase":true})") ==
        Command{command::Island{{{5, 6}, {5, 6}}, 2, true}});
  CHECK(parse_command(R"({"type":"rain","rate":6e2})") == Command{command::Rain{.rate = 600}});
  CHECK(parse_command(R"({"type":"mask","x":1,"y":2,"width":3,"height":2,"runs":[0,4,2]})") ==
        Command{command::Mask{{1, 2, 3, 2}, {0, 4, 2}}});
}

TEST_CASE("a bad command's error names the field and what is allowed", "[protocol]") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"({"type":"splash","x":1,"y":1,"power":7})", "out_of_range: power must be from 0.005 to 1, got 7"},
      {R"({"type":"splash","x":480,"y":1})", "out_of_range: x must be at least 0 and below 480, got 480"},
      {R"({"type":"splash","x":1,"y":-0.5})", "out_of_range: y must be at least 0 and below 270, got -0.5"},
      {R"({"type":"splash","x":1})",
       "missing_field: y is missing; it must be a number, at least 0 and below 270"},
      {R"({"type":"splash","x":"1","y":1})",
       R"(wrong_type: x must be a number, at least 0 and below 480, got "1")"},
      {R"({"type":"splash","x":1,"y":1,"radius":1.5})",
       "out_of_range: radius must be an integer from 1 to 32, got 1.5"},
      {R"({"type":"splash","x":1,"y":1,"radius":true})",
       "wrong_type: radius must be an integer from 1 to 32, got true"},
      {R"({"type":"splash","x":1,"y":1,"radius":4294967299})",
       "out_of_range: radius must be an integer from 1 to 32, got 4294967299"},
      {R"({"type":"splash","x":1,"y":1,"power":null})",
       "wrong_type: power must be a number from 0.005 to 1, got null"},
      {R"({"type":"splash","x":1,"y":1,"from":[1]})",
       "out_of_range: from must be an array of 2, got an array of 1"},
      {R"({"type":"splash","x":1,"y":1,"from":[1,270]})",
       "out_of_range: from must be at least 0 and below 270, got 270"},
      {R"({"type":"splash","x":1,"y":1,"powr":1})",
       R"(unknown_field: splash has no field "powr"; it takes x, y, from, power, radius)"},
      {R"({"type":"reset","tick":5})", R"(unknown_field: reset has no field "tick"; it takes none)"},
      {R"({"type":"pause","on":1})", "wrong_type: on must be true or false, got 1"},
      {R"({"type":"damping","value":1e999})", R"(out_of_range: the number "1e999" is too large)"},
      {R"({"type":"look","name":"sepia"})",
       R"(out_of_range: name must be one of lagoon, paper, retro, got "sepia")"},
      {R"({"type":"mask","x":479,"y":0,"width":2,"height":1,"runs":[2]})",
       "out_of_range: width must be an integer from 1 to 1, got 2"},
      {R"({"type":"mask","x":0,"y":0,"width":2,"height":2,"runs":[1,2]})",
       "out_of_range: runs must add up to the rectangle's 4 cells, got 3"},
      {R"({"type":"reset","id":[]})", "wrong_type: id must be a number or a string, got an array of 0"},
      {R"({"type":"seen","count":-1})",
       "out_of_range: count must be an integer from 0 to 281474976710656, got -1"},
      {R"({"type":"introduce","name":"a\nb","colour":"#ff8800"})",
       R"(out_of_range: name must be one line of text, got "a\nb")"},
  };
  for (const auto& [text, expected] : cases) CHECK(get_parse_result(text) == expected);

  CHECK(get_parse_result(R"({"type":"explode"})")
            .starts_with("unknown_type: type must be one of splash, island, "));
  CHECK(get_parse_result(R"({"type":"hash"})").starts_with("unknown_type: "));
  CHECK(get_parse_result("{}").starts_with("missing_field: type is missing; it must be one of splash, "));
}

TEST_CASE("text that is not one plain JSON object is rejected", "[protocol]") {
  std::string many_fields = "{";
  for (int i = 0; i < 100; ++i) many_fields += '"' + std::to_string(i) + "\":0,";

  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "unexpected end of JSON input"},
      {R"({"type":"reset")", "unexpected end of JSON input"},
      {"{type:1}", R"(not valid JSON at byte 3, near "{ty")"},
      {"{\n\"type\":\"reset\",\n }", R"(not valid JSON at line 3, byte 2, near "ype\":\"reset\",\n }")"},
      {R"({"type":"reset"} x)", "more text follows the JSON at byte 18"},
      {"[1,2]", "a message must be a JSON object, got an array of 2"},
      {"null", "a message must be a JSON object, got null"},
      {R"({"type":"reset","type":"clear"})", R"("type" is given twice)"},
      {"{\"type\":\"\xC3\x28\"}", "not UTF-8 at byte 11"},
      {std::string("{\"type\":\"reset\"}\0x", 18),
       "the text holds a NUL byte; it must be UTF-8, not UTF-16 or binary"},
      {repeat_text("[", 60'000), "the JSON is nested more than 8 deep"},
      {repeat_text(R"({"a":)", 10'000), "the JSON is nested more than 8 deep"},
      {'[' + repeat_text("{},", 20'000), "the JSON has more than 10000 objects and lists"},
      {many_fields, "an object has more than 64 fields"},
  };
  for (const auto& [text, expected] : cases) CHECK(get_parse_result(text) == "bad_json: " + expected);
}

TEST_CASE("an id is echoed unchanged, also with an error", "[protocol]") {
  CHECK(parse_message(R"({"type":"reset"})").id.empty());
  CHECK(format_ack(parse_message(R"({"type":"reset","id":7})").id, 12) ==
        R"({"type":"ack","id":7,"tick":12})");
  CHECK(parse_message(R"({"type":"nonsense","id":"a\"b"})").id == R"("a\"b")");
  CHECK(get_parse_result(R"({"type":"reset","id":")" + repeat_text("x", 64) + "\"}") == "accepted");
  CHECK(get_parse_result(R"({"type":"reset","id":")" + repeat_text("x", 65) + "\"}")
            .starts_with("out_of_range: id must"));
}

TEST_CASE("the error for any mutated message is valid JSON of at most 600 bytes", "[protocol]") {
  const std::vector<std::string> seeds = {
      R"({"type":"splash","x":1,"y":2,"from":[3,4],"power":0.5,"radius":3,"id":"é"})",
      R"({"type":"mask","x":0,"y":0,"width":2,"height":2,"runs":[1,3]})",
      R"({"type":"look","name":")" + repeat_text("é", 3000) + "\"}",
  };
  std::mt19937 random(1);
  int error_count = 0;
  for (int iteration = 0; iteration < 3000; ++iteration) {
    std::string text = seeds[random() % seeds.size()];
    for (auto edits = 1 + random() % 3; edits > 0; --edits) {
      text.replace(random() % std::min<std::size_t>(text.size(), 70), random() % 2, 1,
                   static_cast<char>(random()));
    }
    const ClientMessage message = parse_message(text);
    const auto* error = std::get_if<RequestError>(&message.body);
    if (error == nullptr) continue;
    ++error_count;
    const std::string response = format_error(message.id, *error);
    if (response.size() > 600 || !nlohmann::json::accept(response)) FAIL(response);
  }
  CHECK(error_count > 2000);
}

}  // namespace pond::testing
