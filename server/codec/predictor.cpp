#include "codec/predictor.hpp"

namespace pond::codec {

Predictor Predictor::from_pond(const Pond& pond, const CodecContext& context) {
  Predictor predictor(context.get_size());
  for (int y = 0; y < context.get_size().height; ++y) {
    context.shade_row(pond.get_state().current, y, predictor.current.get_row(y));
    context.shade_row(pond.get_state().previous, y, predictor.previous.get_row(y));
  }
  return predictor;
}

kernels::StepRowArgs Predictor::prepare_step_row(const CodecContext& context, int y, float gain) {
  const int width = context.get_size().width;
  if (context.is_left_mirrored()) current.at(-1, y) = current.at(1, y);
  if (context.is_right_mirrored()) current.at(width, y) = current.at(width - 2, y);
  return kernels::StepRowArgs::from_planes(current, previous, context.terrain, y, gain);
}

void Predictor::predict_into_previous(const CodecContext& context, float gain) {
  const auto [width, height] = context.get_size();
  for (int y = 0; y < height; ++y) {
    kernels::step_rows(prepare_step_row(context, y, gain), 1);
    current.at(-1, y) = current.at(width, y) = 0;  // the kernels require zero padding
  }
}

void Predictor::clear() {
  current.fill(0);
  previous.fill(0);
  tracked.clear();
}

void Predictor::update_tracked(const CodecContext& context, std::span<const Correction> corrected) {
  std::erase_if(tracked, [](const TrackedCell& cell) { return cell.is_inactive(); });
  const std::ptrdiff_t retained_count = std::ssize(tracked);
  for (const Correction& correction : corrected) {
    if (context.is_on_boundary(context.get_cell(correction.index))) {
      tracked.push_back(TrackedCell::from_correction(correction));
    }
  }
  std::inplace_merge(tracked.begin(), tracked.begin() + retained_count, tracked.end(),
                     [](const TrackedCell& a, const TrackedCell& b) { return a.index < b.index; });
}

}  // namespace pond::codec
