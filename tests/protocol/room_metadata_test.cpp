#include "protocol/room_metadata.hpp"

#include <nlohmann/json.hpp>

#include "protocol/error_helpers.hpp"
#include "protocol/join_request.hpp"
#include "support/catch.hpp"

namespace pond::testing {

TEST_CASE("a room's name must be valid in a path and a URL", "[protocol]") {
  const auto get_result = [](const std::string& name) {
    return capture_error([&] { check_room_name(name); });
  };
  CHECK(get_result("Class-3_b") == "accepted");
  CHECK(get_result(std::string(64, 'a')) == "accepted");
  for (const std::string& name :
       std::vector<std::string>{"", ".", "..", "a/b", "a b", "a.1", "é", {"a\0b", 3}, std::string(65, 'a')}) {
    CHECK(get_result(name).starts_with("bad_room: a room's name must be 1 to 64 letters"));
  }
}

TEST_CASE("a room's size and look are checked as it is joined", "[protocol]") {
  const auto get_result = [](const char* text) {
    const Json query = parse_json(text);
    return capture_error([&] { read_join_request(JsonObjectReader(query, "the query")); });
  };
  CHECK(get_result(R"({"width":16,"height":4096,"look":"retro"})") == "accepted");
  CHECK(get_result(R"({"width":15})") == "out_of_range: width must be an integer from 16 to 4096, got 15");
  CHECK(get_result(R"({"height":100.5})") ==
        "out_of_range: height must be an integer from 16 to 4096, got 100.5");
  CHECK(get_result(R"({"widht":100})").starts_with(R"(unknown_field: the query has no field "widht")"));
}

TEST_CASE("room metadata round-trips, and an unknown field or version is rejected", "[protocol]") {
  RoomMetadata metadata;
  metadata.policy.visibility = Visibility::private_room;
  metadata.policy.guests = Role::view;
  metadata.policy.locked = true;
  metadata.key_hashes = {std::string(64, 'a'), std::string(64, 'b'), std::string(64, 'c')};
  metadata.banned_visitor_hashes = {std::string(64, 'd')};

  const RoomMetadata read = parse_room_metadata(format_room_metadata(metadata));
  CHECK(read.policy.visibility == Visibility::private_room);
  CHECK(read.policy.guests == Role::view);
  CHECK(read.policy.locked);
  CHECK(read.key_hashes.value_or(RoomKeys{}).play == std::string(64, 'b'));
  CHECK(read.banned_visitor_hashes == metadata.banned_visitor_hashes);

  const auto get_result = [](std::string_view text) {
    return capture_error([&] { parse_room_metadata(text); });
  };
  CHECK(get_result(R"({"format":"pond-room","version":3})") ==
        "out_of_range: format version 3 is newer than this program reads (2); upgrade pond");
  CHECK(
      get_result(R"({"format":"pond-room","version":1,"visibilty":"private"})").starts_with("unknown_field"));
}

}  // namespace pond::testing
