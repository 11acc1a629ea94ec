#include "codec/encoder.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "codec/encoder_mode.hpp"
#include "codec/frame.hpp"

// An uncorrected error propagates as a wave. Each tick adds to it and damping removes a fraction 1 - gain, so
// its amplitude is proportional to 1 / sqrt(1 - gain). The limits below scale accordingly.
namespace pond::codec {
namespace {

/// Maximum drift of a decoder in open-loop mode, in levels: six standard deviations of its error if every
/// cell were splashed in every tick.
constexpr float max_open_loop_error = 0.3F;

/// Returns the impulse precision that keeps the drift within `max_open_loop_error`.
unsigned compute_open_loop_fraction_bits(float gain) {
  return static_cast<unsigned>(std::bit_width(static_cast<unsigned>(8 / std::sqrt(1 - gain))));
}

// Residuals correct any significant error, so this precision only has to keep their count low.
constexpr unsigned closed_loop_fraction_bits = 2;

/// Float rounding error grows with magnitude, and a decoder whose state is not bit-identical rounds
/// differently. Below the returned height, the difference stays within `max_open_loop_error`.
float get_max_open_loop_height(float gain) {
  return std::min(0x1p15F, 0x1p18F * std::sqrt(1 - gain));
}

constexpr Tick height_check_interval = 16;

float get_gain(const Pond& pond) {
  return static_cast<float>(pond.get_settings().damping);
}

bool exceeds_open_loop_height(const Pond& pond, Rect rect) {
  return !pond.is_still() &&
         !kernels::are_all_below(pond.get_state().current, rect, get_max_open_loop_height(get_gain(pond)));
}

}  // namespace

Encoder::Encoder(const Pond& pond, Rect rect, std::optional<Tick> closed_loop_until_tick)
    : context_({pond.get_size(), rect, pond.get_settings().look}, get_gain(pond)),
      impulse_encoder_(rect.width),
      closed_loop_until_tick_(exceeds_open_loop_height(pond, rect)
                                  ? pond.get_next_tick() + closed_loop_hold_ticks
                                  : closed_loop_until_tick) {
  context_.tick = pond.get_last_tick();
  context_.still = pond.is_still();
  find_terrain_changes(pond, rect);
  if (pond.is_still()) {
    reset_to_zero_state();
  } else if (requires_closed_loop()) {
    mode_ = ClosedLoop{ResidualEncoder(reconstruct_predictor(make_key(pond, Quantization::fine)))};
  } else {
    mode_ = OpenLoop{1};
  }
}

EncodedTick Encoder::encode_tick(const Pond& pond, const TickResult& result) {
  const auto* closed_loop = std::get_if<ClosedLoop>(&mode_);
  const ModeInputs inputs{
      .next_tick = pond.get_next_tick(),
      .look_changed = pond.get_settings().look != context_.view.look,
      .pond_is_still = pond.is_still(),
      .is_unstable = is_unstable(pond),
      .decoders_are_still = context_.still,
      .has_diverged_decoders = closed_loop == nullptr || closed_loop->has_diverged_decoders,
      .has_unpredictable_cells = context_.has_unpredictable_cells(),
      .closed_loop_until_tick = closed_loop_until_tick_};
  const ModeSelection selection = select_mode(inputs);
  closed_loop_until_tick_ = selection.closed_loop_until_tick;
  if (selection.restart) return {.restart_key_frame = restart_stream(pond)};
  if (inputs.is_unstable) error_growth_ = {};
  return {.delta = encode_delta(pond, result)};
}

JoinKeyFrame Encoder::add_decoder(const Pond& pond, Quantization max_quantization) {
  if (has_sent_delta_ && exceeds_open_loop_height(pond, context_.view.rect)) {
    return {restart_stream(pond), true};
  }
  return {make_key(pond, max_quantization), false};
}

bool Encoder::is_unstable(const Pond& pond) const {
  if (pond.is_still()) return false;
  // The first island in the paper look switches to closed-loop mode without a key frame. That allows for an
  // error of only `max_open_loop_error`.
  const auto* open_loop = std::get_if<OpenLoop>(&mode_);
  const bool may_gain_island =
      context_.view.look == Look::paper && !pond.get_cell_changes().get_cleared_runs().empty();
  return (may_gain_island && open_loop != nullptr &&
          open_loop->initial_quantization_error > max_open_loop_error / 2) ||
         error_growth_.exceeds_limit() ||
         (pond.get_next_tick() % height_check_interval == 0 &&
          exceeds_open_loop_height(pond, context_.view.rect));
}

/// The key frame is fine, because existing decoders keep their error bound across a restart.
KeyFrameState Encoder::restart_stream(const Pond& pond) {
  *this = Encoder(pond, context_.view.rect, closed_loop_until_tick_);
  return make_key(pond, Quantization::fine);
}

KeyFrameState Encoder::make_key(const Pond& pond, Quantization max_quantization) {
  if (context_.still) return {context_};
  auto* closed_loop = std::get_if<ClosedLoop>(&mode_);
  if (closed_loop == nullptr) return {context_, Predictor::from_pond(pond, context_), max_quantization};
  // The residual encoder was initialized by decoding this same key frame.
  if (!has_sent_delta_) return {context_, Predictor::from_pond(pond, context_), Quantization::fine};
  closed_loop->has_diverged_decoders = true;
  return {context_, closed_loop->residual_encoder.get_predictor(), Quantization::fine};
}

std::optional<Bytes> Encoder::encode_delta(const Pond& pond, const TickResult& result) {
  auto* closed_loop = std::get_if<ClosedLoop>(&mode_);
  std::uint8_t flags = result.heights_reset ? frame_flag::clear : 0;
  body_.clear();
  body_.write_varint(static_cast<std::uint64_t>(result.tick));
  body_.write_varint(static_cast<std::uint64_t>(result.tick - context_.tick));

  if (result.stepped && !pond.is_still()) {
    flags |= frame_flag::step;
    if (context_.gain != get_gain(pond)) {
      flags |= frame_flag::gain;
      error_growth_.record_gain_change(context_.gain, get_gain(pond));
      context_.gain = get_gain(pond);
      write_gain(body_, context_.gain);
    }
    error_growth_.record_step(context_.gain);
    if (auto* open_loop = std::get_if<OpenLoop>(&mode_)) {
      open_loop->initial_quantization_error *= std::sqrt(context_.gain);
    }
  }
  find_terrain_changes(pond, result.terrain_changed);
  if (!toggles_.empty()) {
    flags |= frame_flag::islands;
    toggles_.write(body_);
    if (closed_loop != nullptr) record_cleared_cells(toggles_);
  }
  if (flags == 0 && (pond.is_still() || !result.heights_changed)) return std::nullopt;

  if (result.heights_reset && closed_loop != nullptr) closed_loop->residual_encoder.get_predictor().clear();
  if (context_.still || result.heights_reset) reset_to_zero_state();
  flags |= pond.is_still() ? frame_flag::still : write_delta_body(pond, result.stepped);
  context_.tick = result.tick;
  context_.still = pond.is_still();
  has_sent_delta_ = true;
  return serialize_frame({FrameKind::delta, flags, body_.finish()});
}

/// Selects the mode while every decoder holds zeros. An existing residual encoder is reused, because the page
/// faults of allocating one for each tile of a wall would delay the first splash.
void Encoder::reset_to_zero_state() {
  if (!requires_closed_loop()) {
    mode_ = OpenLoop{0};
  } else if (auto* closed_loop = std::get_if<ClosedLoop>(&mode_)) {
    closed_loop->has_diverged_decoders = false;
  } else {
    mode_ = ClosedLoop{ResidualEncoder(Predictor(context_.get_size()))};
  }
  error_growth_ = {};
}

void Encoder::record_cleared_cells(const CellRuns& cells) {
  error_growth_.record_cleared_cells(static_cast<float>(cells.count_cells()) /
                                     static_cast<float>(context_.get_size().get_area()));
}

/// Copies the pond's terrain within `changed` to `context_`, and lists the cells that differed in `toggles_`.
void Encoder::find_terrain_changes(const Pond& pond, Rect changed) {
  toggles_.clear();
  auto* closed_loop = std::get_if<ClosedLoop>(&mode_);
  const Rect rect = context_.view.rect;
  const Rect area = intersect(intersect(changed, rect), get_interior(pond.get_size()));
  for (int y = area.y; y < area.get_bottom(); ++y) {
    const CellType* pond_row = pond.get_state().terrain.get_row(y);
    const CellType* context_row = context_.terrain.get_row(y - rect.y);
    for (int x = area.x; x < area.get_right(); ++x) {
      if (pond_row[x] == context_row[x - rect.x]) continue;
      const Point cell{x - rect.x, y - rect.y};
      context_.toggle_island(cell);
      if (closed_loop != nullptr) closed_loop->residual_encoder.get_predictor().clear(cell);
      toggles_.add(context_.get_index(cell));
    }
  }
}

/// Writes the impulses, corrections and patch of a delta for moving water. Returns the flags to add.
std::uint8_t Encoder::write_delta_body(const Pond& pond, bool stepped) {
  auto* closed_loop = std::get_if<ClosedLoop>(&mode_);
  const unsigned fraction_bits =
      closed_loop != nullptr ? closed_loop_fraction_bits : compute_open_loop_fraction_bits(context_.gain);
  if (stepped) {
    const FixedPointCorrections& impulses =
        impulse_encoder_.compute_impulses(context_, pond.get_cell_changes(), fraction_bits);
    impulses.write(body_);
    if (closed_loop != nullptr) {
      impulses.add_to(closed_loop->residual_encoder.get_predictor().current, context_);
    }
  }
  if (closed_loop != nullptr) {
    closed_loop->residual_encoder.encode_residuals(context_, pond.get_state().current, stepped, body_);
    return 0;
  }

  write_corrections(body_, {});
  // After the patch, decoders hold the reference shade to within the open-loop error, even beside a new
  // island.
  if (context_.has_unpredictable_cells()) {
    mode_ = ClosedLoop{ResidualEncoder(Predictor::from_pond(pond, context_), max_open_loop_error), true};
  }
  const Patch& patch = impulse_encoder_.compute_patch(context_, pond, stepped, fraction_bits);
  if (patch.cells.empty()) return 0;
  patch.write(body_);
  record_cleared_cells(patch.cells);
  return frame_flag::patch;
}

}  // namespace pond::codec
