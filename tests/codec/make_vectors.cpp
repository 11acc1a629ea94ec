// Writes the golden vectors: `build/make_vectors proto/vectors`. Run it only when the frame format changes.
#include <array>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <libdeflate.h>
#include <nlohmann/json.hpp>

#include "codec/decoder.hpp"
#include "codec/encoder.hpp"
#include "codec/key_frame.hpp"
#include "codec/whole_picture.hpp"
#include "protocol/json.hpp"

using namespace pond;
using namespace pond::codec;

namespace {

constexpr Size size{37, 22};

std::string to_hex(const Bytes& bytes) {
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::uint32_t compute_crc(const Bytes& bytes) {
  return libdeflate_crc32(0, bytes.data(), bytes.size());
}

using Script = std::map<Tick, std::vector<Command>>;

/// Exercises every flag and every field type.
Script make_main_script() {
  return {
      {1, {command::Island{{{12, 4}, {20, 15}}, 1}}},
      {3, {command::Splash{{{5, 9}, {5, 9}}}}},
      {12, {command::Splash{{{25, 2}, {35, 18}}, 1, 4}, command::Damping{0.95}}},
      {27, {command::Island{{{28, 12}, {31, 12}}, 1}}},
      {30, {command::Pause{true}}},
      {33, {command::Splash{{{9, 17}, {9, 17}}}, command::Island{{{16, 9}, {16, 9}}, 2, true}}},
      {36, {command::Pause{false}}},
      {50, {command::Reset{}, command::Splash{{{30, 6}, {30, 6}}, 0.005, 2}, command::Damping{0.9}}},
      {170, {command::Clear{}}},
  };
}

/// Produces the delta type bytes that the main script lacks. Open-loop mode gives 0x80 and 0xf0, and
/// closed-loop mode 0x00 and 0x70.
Script make_flags_script() {
  const command::Splash splash{{{9, 9}, {9, 9}}};
  return {
      {1, {splash}},
      {5, {command::Reset{}, splash}},       // 0x48
      {10, {command::Pause{true}, splash}},  // 0x80 or 0x00
      {12, {command::Pause{false}}},
      {15, {command::Damping{0.95}, command::Island{{{14, 6}, {14, 12}}, 1}}},  // 0xf0 or 0x70
      {25, {command::Clear{}}},                                                 // 0x1c
  };
}

/// Decodes each frame that it is given, and writes it to a file with the checksums of its picture.
class VectorWriter {
 public:
  explicit VectorWriter(const std::filesystem::path& path) : file_(path) {}

  void write_frames(const Bytes& frames) {
    for (ByteSpan rest = frames; !rest.empty();) {
      const Frame frame = parse_next_frame(rest);
      decoder_.decode(frame);
      const Picture& picture = decoder_.get_picture();
      file_ << to_text({{"frame", to_hex(serialize_frame(frame))},
                        {"tick", picture.tick},
                        {"still", picture.still},
                        {"shade_crc32", compute_crc(picture.shade)},
                        {"islands_crc32", compute_crc(picture.islands)}})
            << '\n';
    }
  }

 private:
  std::ofstream file_;
  Decoder decoder_;
};

void write_stream(const std::filesystem::path& path, Script script, Look look, Rect rect, Tick join_tick) {
  VectorWriter writer(path);
  Pond pond(PondConfig{size, look});
  Encoder encoder(pond, rect);
  const Tick last_tick = script.rbegin()->first;
  for (Tick tick = 0; tick <= last_tick; ++tick) {
    if (tick == join_tick) {
      Picture picture;
      shade_picture(pond, rect, picture);
      writer.write_frames(encode_whole(picture));
      writer.write_frames(encode_key_frame(encoder.add_decoder(pond, Quantization::coarse).key));
    }
    const auto delta = encoder.encode_tick(pond, pond.run_tick(script[tick])).delta;
    if (delta && tick >= join_tick) writer.write_frames(*delta);
  }
}

using BodyWriter = std::function<void(BitWriter&)>;

Bytes make_frame(FrameKind kind, std::uint8_t flags, const BodyWriter& write) {
  BitWriter out;
  write(out);
  return serialize_frame({kind, flags, out.finish()});
}

Bytes make_key_frame(const Viewport& view, float gain, std::uint8_t flags, const BodyWriter& rest) {
  return make_frame(FrameKind::key, flags, [&](BitWriter& out) {
    out.write_varint(0);
    write_viewport(out, view);
    write_gain(out, gain);
    rest(out);
  });
}

/// Writes (value, Exp-Golomb order) pairs.
BodyWriter make_codes_writer(const std::vector<std::pair<std::uint32_t, unsigned>>& list) {
  return [list](BitWriter& out) {
    for (const auto& [value, order] : list) out.write_exp_golomb(value, order);
  };
}

Bytes make_delta(std::uint8_t flags, const BodyWriter& rest, std::uint64_t tick = 1) {
  return make_frame(FrameKind::delta, flags, [&](BitWriter& out) {
    out.write_varint(tick);
    out.write_varint(1);
    rest(out);
  });
}

/// Writes a plane header whose weights are 0 except `first_weight`, and then `blocks`.
BodyWriter make_plane_writer(const BodyWriter& blocks, std::int32_t first_weight = 0) {
  return [=](BitWriter& out) {
    out.write_bits(0, 3);
    for (int tap = 0; tap < 24; ++tap) out.write_exp_golomb(encode_zigzag(tap == 0 ? first_weight : 0), 3);
    blocks(out);
  };
}

void write_zero_blocks(BitWriter& out) {
  for (int block = 0; block < 3 * size.height; ++block) out.write_exp_golomb(0);
}

/// Writes a zero count, and then `rest`.
BodyWriter prepend_zero_count(const BodyWriter& rest) {
  return [=](BitWriter& out) {
    out.write_exp_golomb(0);
    rest(out);
  };
}

Bytes make_motion_frame(std::uint64_t tick, std::uint8_t flags = 0) {
  return make_frame(FrameKind::motion, flags, [&](BitWriter& out) {
    out.write_varint(tick);
    prepend_zero_count(make_plane_writer(write_zero_blocks))(out);
  });
}

void write_empty_step(BitWriter& out) {
  FixedPointCorrections().write(out);
  out.write_exp_golomb(0);
}

BodyWriter make_correction_writer(std::uint32_t index, std::uint32_t value) {
  return [=](BitWriter& out) {
    out.write_exp_golomb(1);
    IndexGapCoder().write(out, index);
    out.write_exp_golomb(value, 1);
  };
}

/// Writes frames that an encoder rarely or never produces, each of which has one correct decoding.
void write_edge_cases(const std::filesystem::path& path) {
  VectorWriter writer(path);
  const Viewport view{size, Rect::from_size(size), Look::paper};
  writer.write_frames(make_key_frame(view, 0.9F, frame_flag::still, make_codes_writer({{0, 0}})));
  std::uint64_t tick = 0;
  const auto write_delta = [&](std::uint8_t flags, const BodyWriter& body) {
    writer.write_frames(make_delta(flags, body, ++tick));
  };

  // Of these cells in row 10, only the side columns are on a boundary, and so become tracked. Their
  // neighbours are not.
  constexpr std::uint32_t row = 10 * size.width;
  const std::vector<Correction> corrections = {{row, -30}, {row + 1, -40}, {row + 35, -50}, {row + 36, -60}};
  write_delta(frame_flag::step, [&](BitWriter& out) {
    FixedPointCorrections().write(out);
    write_corrections(out, corrections);
  });
  std::array tracked = {TrackedCell::from_correction(corrections.front()),
                        TrackedCell::from_correction(corrections.back())};
  for (int step = 0; step < 20; ++step) {
    write_delta(frame_flag::step, [&](BitWriter& out) {
      FixedPointCorrections().write(out);
      for (TrackedCell& cell : tracked) {
        out.write_rice(encode_zigzag(1), cell.get_rice_parameter());
        cell.record_correction(cell.predict_correction() + quarters_per_level, encode_zigzag(1));
      }
      write_corrections(out, {});
    });
  }

  // Padding bits are ignored: a count of 0 takes one bit, and the other seven are set.
  write_delta(0, [](BitWriter& out) { out.write_bits(0xFF, 8); });
  // The still flag overrides the step and patch flags, and only the clear flag zeroes the planes.
  write_delta(frame_flag::still | frame_flag::step | frame_flag::patch, make_codes_writer({}));
  write_delta(frame_flag::still | frame_flag::clear, make_codes_writer({}));
}

/// The `why` texts are part of the vector file.
void write_invalid_frames(const std::filesystem::path& path) {
  std::ofstream file(path);
  const auto add_case = [&](const char* why, const std::vector<Bytes>& after, const Bytes& frame) {
    Json before = Json::array();
    for (const Bytes& preceding : after) before.push_back(to_hex(preceding));
    file << to_text({{"why", why}, {"after", before}, {"frame", to_hex(frame)}}) << '\n';
  };
  const Viewport view{size, Rect::from_size(size), Look::lagoon};
  const BodyWriter no_islands = make_codes_writer({{0, 0}});
  const auto make_still_key = [&](const Viewport& viewport, float gain = 0.9F) {
    return make_key_frame(viewport, gain, frame_flag::still, no_islands);
  };
  const Bytes key = make_still_key(view);
  const auto make_moving_key = [&](const BodyWriter& plane) {
    return make_key_frame(view, 0.9F, 0, prepend_zero_count(plane));
  };
  const Bytes key_without_motion = make_moving_key(make_plane_writer(write_zero_blocks));
  const Bytes delta = make_delta(frame_flag::step, write_empty_step);
  const auto make_whole = [&](std::size_t cells, std::uint8_t island) {
    return encode_whole({0, view, false, Bytes(cells, 7), Bytes(cells, island)});
  };

  Bytes flipped = key;
  flipped[2] ^= 1U;
  add_case("wrong checksum", {}, flipped);
  add_case("cut short", {}, {key.begin(), key.end() - 1});
  add_case("a flag on a motion frame", {key_without_motion}, make_motion_frame(0, frame_flag::still));
  add_case("a delta's flag on a key frame", {},
           make_key_frame(view, 0.9F, frame_flag::still | frame_flag::step, no_islands));
  add_case("pond too large", {}, make_still_key({{4097, 22}, Rect::from_size(size)}));
  add_case("rectangle outside the pond", {}, make_still_key({size, {30, 0, 8, 8}}));
  add_case("empty rectangle", {}, make_still_key({size, {3, 3, 0, 8}}));
  add_case("unknown look", {}, make_still_key({size, Rect::from_size(size), static_cast<Look>(3)}));
  add_case("gain of 1", {}, make_still_key(view, 1));
  add_case("plane missing", {}, make_moving_key(make_codes_writer({})));
  add_case("weight too heavy", {}, make_moving_key(make_plane_writer(write_zero_blocks, 1025)));
  add_case("negative grade", {}, make_moving_key(make_plane_writer(make_codes_writer({{1, 0}}))));
  add_case("grade too high", {},
           make_moving_key(make_plane_writer(make_codes_writer({{encode_zigzag(26), 0}, {0, 25}}))));
  add_case("motion before a key frame", {}, make_motion_frame(0));
  add_case("motion of still water", {key}, make_motion_frame(0));
  add_case("motion of another tick", {key_without_motion}, make_motion_frame(1));
  add_case("motion twice", {key_without_motion, make_motion_frame(0)}, make_motion_frame(0));
  add_case("delta before the motion", {key_without_motion}, delta);
  add_case("delta before a key frame", {}, delta);
  add_case("delta after a whole picture", {key, make_whole(size.get_area(), 0)}, delta);
  add_case("a delta is missing", {key}, make_delta(frame_flag::step, write_empty_step, 2));
  add_case("bytes left over", {key, delta}, make_delta(0, make_codes_writer({{0, 0}, {0, 20}}), 2));
  add_case("patch outside the rectangle", {key},
           make_delta(frame_flag::patch, make_codes_writer({{0, 0}, {1, 0}, {900, 6}, {0, 2}})));
  add_case("correction outside the rectangle", {key}, make_delta(0, make_correction_writer(37 * 22, 2)));
  add_case("correction too large", {key}, make_delta(0, make_correction_writer(40, (1U << 23U) + 1)));
  add_case("code too long", {key}, make_delta(0, [](BitWriter& out) { out.write_bits(1ULL << 28U, 56); }));
  add_case("island on the ring", {key},
           make_delta(frame_flag::islands | frame_flag::still, make_codes_writer({{1, 0}, {37, 6}, {0, 2}})));
  add_case(
      "island outside", {key},
      make_delta(frame_flag::islands | frame_flag::still, make_codes_writer({{1, 0}, {900, 6}, {0, 2}})));
  add_case("whole picture too short", {}, make_whole(size.get_area() - 1, 0));
  add_case("whole picture too long", {}, make_whole(size.get_area() + 1, 0));
  add_case("island byte of 2", {}, make_whole(size.get_area(), 2));
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): terminate prints the message
  if (argc != 2) return 2;
  const std::filesystem::path output_directory = argv[1];
  write_stream(output_directory / "lagoon.jsonl", make_main_script(), Look::lagoon, Rect::from_size(size), 0);
  write_stream(output_directory / "lagoon-late.jsonl", make_main_script(), Look::lagoon,
               Rect::from_size(size), 15);
  write_stream(output_directory / "paper.jsonl", make_main_script(), Look::paper, Rect::from_size(size), 0);
  write_stream(output_directory / "retro-late.jsonl", make_main_script(), Look::retro, Rect::from_size(size),
               20);
  write_stream(output_directory / "paper-tile-late.jsonl", make_main_script(), Look::paper, {17, 0, 20, 16},
               25);
  write_stream(output_directory / "lagoon-flags.jsonl", make_flags_script(), Look::lagoon,
               Rect::from_size(size), 0);
  write_stream(output_directory / "retro-flags.jsonl", make_flags_script(), Look::retro,
               Rect::from_size(size), 0);
  write_edge_cases(output_directory / "paper-edge-cases.jsonl");
  write_invalid_frames(output_directory / "refused.jsonl");
}
