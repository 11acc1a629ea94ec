#include "codec/key_frame.hpp"

#include <algorithm>
#include <utility>

#include "codec/sparse_coding.hpp"

// A key frame holds the current plane. A motion frame holds, for each cell, the mean of its neighbours in
// that plane minus its value in the previous one. The two are uncorrelated, so quantizing them causes less
// error than quantizing both planes. Low frequencies amplify an error in motion, so motion is doubled first.
namespace pond::codec {
namespace {

constexpr unsigned tracked_golomb_order = 2;

// The step converts the previous plane to motion with a gain of 1, and back with a gain of 0.5.

void convert_previous_to_motion(const CodecContext& context, Predictor& predictor) {
  for (int y = 0; y < context.get_size().height; ++y) {
    for (float& level : predictor.previous.get_row_span(y)) level *= 2;
  }
  predictor.predict_into_previous(context, 1);
}

void load_motion(const QuantizedPlane& motion, KeyFrameState& key) {
  motion.copy_to(key.predictor.previous);
  key.predictor.predict_into_previous(key.context, 0.5F);
}

/// Cells that are not water are set to 0, which removes their dither.
void load_shade(const QuantizedPlane& shade, KeyFrameState& key) {
  shade.copy_to(key.predictor.current);
  for (int y = 0; y < key.context.get_size().height; ++y) {
    const std::span<float> levels = key.predictor.current.get_row_span(y);
    std::transform(levels.begin(), levels.end(), key.context.terrain.get_row(y), levels.begin(),
                   [](float level, CellType cell) { return cell == CellType::water ? level : 0; });
  }
}

void write_islands(BitWriter& out, const CodecContext& context) {
  CellRuns islands;
  for (int y = 0; y < context.get_size().height && context.island_cell_count > 0; ++y) {
    for (int x = 0; x < context.get_size().width; ++x) {
      if (context.terrain.at(x, y) == CellType::island) islands.add(context.get_index({x, y}));
    }
  }
  islands.write(out);
}

void write_tracked(BitWriter& out, const Predictor& predictor) {
  out.write_exp_golomb(static_cast<std::uint32_t>(predictor.tracked.size()));
  IndexGapCoder indexes;
  for (const TrackedCell& cell : predictor.tracked) {
    indexes.write(out, cell.index);
    for (const std::uint32_t field :
         {encode_zigzag(cell.previous_correction), encode_zigzag(cell.second_previous_correction),
          cell.residual_magnitude}) {
      out.write_exp_golomb(field, tracked_golomb_order);
    }
  }
}

void read_tracked(BitReader& in, Size size, Predictor& predictor) {
  const auto read_correction = [&] {
    return check_magnitude("tracked correction", decode_zigzag(in.read_exp_golomb(tracked_golomb_order)));
  };
  IndexGapCoder indexes;
  for (std::uint32_t count = in.read_exp_golomb(); count > 0; --count) {
    predictor.tracked.push_back({indexes.read(in, size), read_correction(), read_correction(),
                                 in.read_exp_golomb(tracked_golomb_order)});
  }
}

}  // namespace

Bytes encode_key_frame(KeyFrameState key) {
  const CodecContext& context = key.context;
  Predictor& predictor = key.predictor;
  BitWriter out;
  out.write_varint(static_cast<std::uint64_t>(context.tick));
  write_viewport(out, context.view);
  write_gain(out, context.gain);
  write_islands(out, context);
  if (context.still) return serialize_frame({FrameKind::key, frame_flag::still, out.finish()});
  QuantizedPlane(predictor.current, FrameKind::key, key.quantization).write(out);
  Bytes frames = serialize_frame({FrameKind::key, 0, out.finish()});

  out.clear();
  out.write_varint(static_cast<std::uint64_t>(context.tick));
  write_tracked(out, predictor);
  convert_previous_to_motion(context, predictor);
  QuantizedPlane(predictor.previous, FrameKind::motion, key.quantization).write(out);
  const Bytes motion = serialize_frame({FrameKind::motion, 0, out.finish()});
  frames.insert(frames.end(), motion.begin(), motion.end());
  return frames;
}

KeyFrameState decode_key(const Frame& frame) {
  BitReader in(frame.body);
  const auto tick = static_cast<Tick>(in.read_varint());
  const Viewport view = read_viewport(in);
  KeyFrameState key{CodecContext(view, read_gain(in)), Predictor(view.rect.get_size())};
  key.context.tick = tick;
  key.context.still = frame.has_flag(frame_flag::still);
  read_toggles(in, key.context, key.predictor);
  if (!key.context.still) load_shade(QuantizedPlane(key.context.get_size(), frame.kind, in), key);
  in.expect_end();
  return key;
}

void decode_motion(const Frame& frame, KeyFrameState& key) {
  BitReader in(frame.body);
  check_range("motion frame's tick", static_cast<Tick>(in.read_varint()), key.context.tick, key.context.tick);
  read_tracked(in, key.context.get_size(), key.predictor);
  load_motion(QuantizedPlane(key.context.get_size(), frame.kind, in), key);
  in.expect_end();
}

Predictor reconstruct_predictor(KeyFrameState key) {
  const QuantizedPlane shade(key.predictor.current, FrameKind::key, key.quantization);
  convert_previous_to_motion(key.context, key.predictor);
  load_shade(shade, key);
  load_motion(QuantizedPlane(key.predictor.previous, FrameKind::motion, key.quantization), key);
  return std::move(key.predictor);
}

}  // namespace pond::codec
