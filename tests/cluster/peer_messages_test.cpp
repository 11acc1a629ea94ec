#include "cluster/peer_messages.hpp"

#include <fstream>

#include "protocol/error_helpers.hpp"
#include "support/catch.hpp"

namespace pond::testing {
namespace {

const std::vector<std::uint8_t> peer_payload = {0, 1, 255};

/// `direction` is `to_owner` or `to_relay`.
std::vector<Json> read_example_heads(const std::string& direction) {
  std::ifstream file(POND_SOURCE_DIR "/tests/cluster/" + direction + ".jsonl");
  std::vector<Json> heads;
  for (std::string line; std::getline(file, line);) heads.push_back(parse_json(line));
  REQUIRE(!heads.empty());
  return heads;
}

Json decode_and_encode(const std::string& direction, const Json& head) {
  if (direction == "to_owner") {
    return cluster::encode_message(cluster::decode_message_to_owner(head, {97, 61})).head;
  }
  return cluster::encode_message(cluster::decode_message_to_relay(head, peer_payload)).head;
}

}  // namespace

TEST_CASE("every peer message is unchanged after decoding and encoding", "[peer_messages]") {
  const std::string direction = GENERATE("to_owner", "to_relay");
  for (Json head : read_example_heads(direction)) {
    const Json encoded = decode_and_encode(direction, head);
    if (head.contains("metadata")) {
      head["metadata"] = format_room_metadata(parse_room_metadata(head["metadata"].get<std::string>()));
    }
    CHECK(to_text(encoded) == to_text(head));
  }
}

TEST_CASE("a frame or a text message keeps its payload", "[peer_messages]") {
  for (const Json& head : read_example_heads("to_relay")) {
    const auto type = head["type"].get<std::string>();
    const bool has_payload = type == "text" || type == "delta" || type == "key_frame" || type == "picture";
    const auto message = cluster::decode_message_to_relay(head, peer_payload);
    const cluster::ByteSpan bytes = cluster::encode_message(message).bytes;
    CHECK(std::vector(bytes.begin(), bytes.end()) ==
          (has_payload ? peer_payload : std::vector<std::uint8_t>()));
  }
}

TEST_CASE("a peer message with any field missing or of the wrong type is rejected", "[peer_messages]") {
  const std::string direction = GENERATE("to_owner", "to_relay");
  for (const Json& head : read_example_heads(direction)) {
    for (const auto& field : head.items()) {
      CAPTURE(to_text(head), field.key());
      Json invalid = head;
      invalid[field.key()] = Json::object();
      CHECK_THROWS_AS(decode_and_encode(direction, invalid), RequestError);
      invalid.erase(field.key());
      CHECK_THAT(capture_error([&] { decode_and_encode(direction, invalid); }),
                 Catch::Matchers::StartsWith("missing_field"));
    }
  }
}

TEST_CASE("a peer message of the opposite direction has an unknown type", "[peer_messages]") {
  const std::string direction = GENERATE("to_owner", "to_relay");
  for (const Json& head : read_example_heads(direction == "to_owner" ? "to_relay" : "to_owner")) {
    CHECK_THAT(capture_error([&] { decode_and_encode(direction, head); }),
               Catch::Matchers::StartsWith("unknown_type"));
  }
}

TEST_CASE("a peer message with a value out of range is rejected", "[peer_messages]") {
  const std::string text = GENERATE(
      R"([])", R"({"type":"unsubscribe","view":-1})",
      R"({"type":"presence","person":1,"message":{"type":"ping"}})",
      R"({"type":"commands","request":1,"commands":[{"type":"splash","x":97,"y":0}]})",
      R"({"type":"subscribe","view":1,"rect":[0,0,0,1],"deltas":true,"hello":true,"key_frame":true,"picture_after":0})");
  CHECK_THROWS_AS(decode_and_encode("to_owner", parse_json(text)), RequestError);
}

}  // namespace pond::testing
