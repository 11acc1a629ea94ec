#include <fstream>
#include <random>
#include <set>

#include <libdeflate.h>
#include <nlohmann/json.hpp>

#include "codec/whole_picture.hpp"
#include "scenes/codec_harness.hpp"
#include "scenes/scene.hpp"
#include "support/catch.hpp"
#include "support/project.hpp"

namespace pond::testing {
namespace {

using codec::Bytes;
using codec::Decoder;
using codec::FrameError;

constexpr std::array valid_vector_files = {"lagoon",      "lagoon-late",     "paper",
                                           "retro-late",  "paper-tile-late", "lagoon-flags",
                                           "retro-flags", "paper-edge-cases"};

std::vector<nlohmann::json> read_vector_file(const std::string& name) {
  std::ifstream file(get_project_path("proto/vectors/" + name + ".jsonl"));
  std::vector<nlohmann::json> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(nlohmann::json::parse(line));
  REQUIRE(lines.size() > 20);
  return lines;
}

Bytes parse_hex(const std::string& hex) {
  Bytes bytes;
  for (std::size_t offset = 0; offset < hex.size(); offset += 2) {
    bytes.push_back(static_cast<std::uint8_t>(std::stoi(hex.substr(offset, 2), nullptr, 16)));
  }
  return bytes;
}

/// Calls `visit(decoder, frame)` for each valid vector, with a decoder that has decoded the preceding frames.
template <class Visit>
void for_each_valid_frame(Visit visit) {
  for (const char* name : valid_vector_files) {
    Decoder decoder;
    for (const nlohmann::json& line : read_vector_file(name)) {
      const Bytes frame = parse_hex(line["frame"]);
      visit(std::as_const(decoder), frame);
      decode_message(decoder, frame);
    }
  }
}

/// Any error but `FrameError` escapes, and fails the test.
bool is_rejected(Decoder decoder, const Bytes& frame) {
  try {
    decode_message(decoder, frame);
  } catch (const FrameError&) {
    return true;
  }
  const Picture& picture = decoder.get_picture();
  if (picture.shade.size() != picture.view.rect.get_size().get_area()) FAIL("the picture has the wrong size");
  return false;
}

codec::Frame parse_frame(codec::ByteSpan frame) {
  return codec::parse_next_frame(frame);
}

TEST_CASE("bit fields, varints, Rice codes and Exp-Golomb codes round-trip", "[codec]") {
  std::mt19937 random(1);
  std::vector<std::pair<std::uint32_t, unsigned>> numbers(2000);
  for (auto& [value, order] : numbers) {
    value = static_cast<std::uint32_t>(random()) >> (6 + random() % 26);
    order = static_cast<unsigned>(random() % 25);
  }
  codec::BitWriter out;
  for (const auto& [value, order] : numbers) {
    out.write_exp_golomb(value, order);
    out.write_rice(value, order);
    out.write_varint(std::uint64_t{value} << 20U);
    out.write_bits(value, 32);
  }
  codec::BitReader in(out.finish());
  for (const auto& [value, order] : numbers) {
    const bool same = in.read_exp_golomb(order) == value && in.read_rice(order) == value &&
                      in.read_varint() == std::uint64_t{value} << 20U && in.read_bits(32) == value;
    REQUIRE(same);
  }
  CHECK(in.get_remaining_bytes().empty());
  CHECK_THROWS_AS(in.read_bits(8), FrameError);
}

TEST_CASE("the decoder reproduces every picture of the golden vectors", "[codec]") {
  const auto crc = [](const Bytes& bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); };
  for (const char* name : valid_vector_files) {
    Decoder decoder;
    for (const nlohmann::json& line : read_vector_file(name)) {
      decode_message(decoder, parse_hex(line["frame"]));
      const Picture& picture = decoder.get_picture();
      INFO(name);
      REQUIRE(line == nlohmann::json{{"frame", line["frame"]},
                                     {"tick", picture.tick},
                                     {"still", picture.still},
                                     {"shade_crc32", crc(picture.shade)},
                                     {"islands_crc32", crc(picture.islands)}});
    }
  }
}

TEST_CASE("the golden vectors include the rare delta type bytes that rooms send", "[codec]") {
  std::set<int> type_bytes;
  for_each_valid_frame([&](const Decoder& /*decoder*/, const Bytes& frame) { type_bytes.insert(frame[0]); });
  for (const int type : {0x00, 0x1C, 0x48, 0x70, 0x80, 0xF0}) {
    CAPTURE(type);
    CHECK(type_bytes.contains(type));
  }
}

TEST_CASE("the decoder rejects every invalid frame of the golden vectors", "[codec]") {
  for (const nlohmann::json& line : read_vector_file("refused")) {
    INFO(line["why"]);
    Decoder decoder;
    for (const nlohmann::json& frame : line["after"]) decode_message(decoder, parse_hex(frame));
    CHECK(is_rejected(decoder, parse_hex(line["frame"])));
  }
}

TEST_CASE("a truncated frame or a flipped bit is rejected", "[codec]") {
  std::mt19937 random(2);
  for_each_valid_frame([&](const Decoder& decoder, const Bytes& frame) {
    Bytes flipped = frame;
    flipped[random() % frame.size()] ^= static_cast<std::uint8_t>(1U << (random() % 8));
    CHECK(is_rejected(decoder, flipped));
    CHECK(is_rejected(decoder, Bytes(frame.data(), frame.data() + random() % frame.size())));
  });
}

TEST_CASE("a truncated body is rejected even with a valid checksum", "[codec]") {
  std::mt19937 random(3);
  for_each_valid_frame([&](const Decoder& decoder, const Bytes& frame) {
    const auto [kind, flags, body] = parse_frame(frame);
    for (const std::size_t length : {body.size() - 1, std::size_t{random() % body.size()}}) {
      CHECK(is_rejected(decoder, codec::serialize_frame({kind, flags, body.first(length)})));
    }
  });
}

TEST_CASE("random corruption with a valid checksum is rejected or decodes safely", "[codec]") {
  std::mt19937 random(4);
  int rejected_count = 0;
  int accepted_count = 0;
  for_each_valid_frame([&](const Decoder& decoder, const Bytes& frame) {
    const codec::Frame valid = parse_frame(frame);
    for (int iteration = valid.kind == codec::FrameKind::delta ? 20 : 1000; iteration > 0; --iteration) {
      Bytes body(valid.body.begin(), valid.body.end());
      const std::size_t range = iteration % 2 == 0 ? body.size() : std::min<std::size_t>(body.size(), 24);
      for (int change_count = 1 + iteration % 3; change_count > 0; --change_count) {
        body[random() % range] ^=
            static_cast<std::uint8_t>(iteration % 5 == 0 ? random() : 1U << (random() % 8));
      }
      const auto flags = static_cast<std::uint8_t>(iteration % 7 == 0 ? random() & 0xFCU : valid.flags);
      ++(is_rejected(decoder, codec::serialize_frame({valid.kind, flags, body})) ? rejected_count
                                                                                 : accepted_count);
    }
  });
  CHECK(rejected_count > 5000);
  CHECK(accepted_count > 500);
}

TEST_CASE("after an invalid frame, deltas are rejected until a key frame", "[codec]") {
  const std::vector<nlohmann::json> lines = read_vector_file("paper");
  const Bytes key = parse_hex(lines[1]["frame"]);
  const Bytes delta = parse_hex(lines[2]["frame"]);
  Decoder decoder;
  decode_message(decoder, key);
  CHECK_THROWS_AS(decode_message(decoder, codec::serialize_frame({})), FrameError);
  CHECK(is_rejected(decoder, delta));
  decode_message(decoder, key);
  CHECK_FALSE(is_rejected(decoder, delta));
}

TEST_CASE("a whole picture is exact", "[codec]") {
  const Pond pond = run_scene(make_random_scene({61, 40}, 5, 200));
  Picture exact;
  shade_picture(pond, GENERATE(Rect{0, 0, 61, 40}, Rect{60, 7, 1, 30}), exact);
  Decoder decoder;
  decode_message(decoder, codec::encode_whole(exact));
  CHECK(decoder.get_picture().tick == 199);
  CHECK(get_max_difference(decoder.get_picture(), exact) == 0);
}

}  // namespace
}  // namespace pond::testing
