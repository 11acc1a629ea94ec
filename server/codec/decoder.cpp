#include "codec/decoder.hpp"

#include <utility>

#include "codec/whole_picture.hpp"

namespace pond::codec {

void Decoder::decode(const Frame& frame) {
  try {
    switch (frame.kind) {
      case FrameKind::delta:
        if (!state_ || awaits_motion_) throw FrameError("delta before a key frame and its motion frame");
        apply_delta(frame, state_->context, state_->predictor);
        break;
      case FrameKind::key: state_ = decode_key(frame); break;
      case FrameKind::motion:
        if (!state_ || !awaits_motion_) throw FrameError("motion frame without a pending key frame");
        decode_motion(frame, *state_);
        break;
      case FrameKind::whole:
        state_.reset();
        decode_whole(frame, picture_);
        break;
    }
  } catch (const FrameError&) {
    state_.reset();
    throw;
  }
  awaits_motion_ = frame.kind == FrameKind::key && !frame.has_flag(frame_flag::still);
  picture_is_stale_ = true;
}

const Picture& Decoder::get_picture() {
  if (std::exchange(picture_is_stale_, false) && state_) render_picture(state_->context, state_->predictor);
  return picture_;
}

void Decoder::apply_delta(const Frame& frame, CodecContext& context, Predictor& predictor) {
  BitReader in(frame.body);
  const auto tick = static_cast<Tick>(in.read_varint());
  check_range("delta's base tick", tick - static_cast<Tick>(in.read_varint()), context.tick, context.tick);
  context.tick = tick;
  context.still = frame.has_flag(frame_flag::still);

  if (frame.has_flag(frame_flag::clear)) predictor.clear();
  if (frame.has_flag(frame_flag::gain)) context.gain = read_gain(in);
  if (frame.has_flag(frame_flag::islands)) read_toggles(in, context, predictor);
  if (context.still) return in.expect_end();

  if (frame.has_flag(frame_flag::step)) {
    apply_fixed_point_corrections(in, context, predictor.current);
    predictor.predict_into_previous(context, context.gain);
    std::swap(predictor.current, predictor.previous);
  }
  apply_corrections(in, context, predictor, frame.has_flag(frame_flag::step));
  if (frame.has_flag(frame_flag::patch)) {
    CellRuns::read(in, context, [&](Point cell) { predictor.clear(cell); });
    apply_fixed_point_corrections(in, context, predictor.current);
    apply_fixed_point_corrections(in, context, predictor.previous);
  }
  in.expect_end();
}

void Decoder::apply_fixed_point_corrections(BitReader& in, const CodecContext& context, Plane& plane) {
  fixed_point_corrections_.read(in, context.get_size());
  fixed_point_corrections_.add_to(plane, context);
}

void Decoder::apply_corrections(BitReader& in, const CodecContext& context, Predictor& predictor,
                                bool stepped) {
  const auto add = [&](std::uint32_t index, float levels) {
    const Point cell = context.get_cell(index);
    predictor.current.at(cell.x, cell.y) += levels;
  };

  if (stepped) {
    for (TrackedCell& cell : predictor.tracked) {
      const std::uint32_t residual_code = in.read_rice(cell.get_rice_parameter());
      cell.record_correction(
          check_magnitude("tracked correction",
                          cell.predict_correction() + quarters_per_level * decode_zigzag(residual_code)),
          residual_code);
      add(cell.index, to_levels(cell.previous_correction));
    }
  }

  read_corrections(in, context.get_size(), corrections_);
  for (const auto& [index, levels] : corrections_) add(index, static_cast<float>(levels));
  if (stepped) predictor.update_tracked(context, corrections_);
  check_range("tracked cell count", std::ssize(predictor.tracked), 0, context.get_cell_count());
}

void Decoder::render_picture(const CodecContext& context, const Predictor& predictor) {
  picture_.prepare_buffers(context.tick, context.view, context.still);
  const std::uint8_t rest = get_style(context.view.look).rest_shade;
  const auto [width, height] = context.get_size();
  for (int y = 0; y < height; ++y) {
    picture_.set_row(y, predictor.current.get_row(y), context.terrain.get_row(y));
    if (context.is_left_mirrored()) picture_.shade[context.get_index({0, y})] = rest;
    if (context.is_right_mirrored()) picture_.shade[context.get_index({width - 1, y})] = rest;
  }
}

}  // namespace pond::codec
