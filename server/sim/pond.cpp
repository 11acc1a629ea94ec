#include "sim/pond.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <limits>
#include <utility>

#include "sim/brush.hpp"
#include "sim/kernels.hpp"

namespace pond {
namespace {

constexpr double height_at_full_power = 1000;
constexpr double max_splash_height = 10'000;
constexpr int drop_radius = 2;

// All cells are zeroed together, because zeroing them individually sustains oscillation at some dampings.
constexpr Tick stillness_check_interval = 16;
constexpr float stillness_height = 1.0F / 16;

// Repeated damping or terrain changes can amplify waves by parametric resonance until floats overflow.
// Splashes cannot.
constexpr float max_stable_height = 0x1p30F;

// About 30 microseconds of stepping, the minimum that justifies waking another thread.
constexpr int cells_per_band = 1 << 18;

}  // namespace

Pond::Pond(PondState state)
    : state_(std::move(state)), still_(are_heights_below(std::numeric_limits<float>::min())) {}

TickResult Pond::run_tick(std::span<const Command> commands, const ParallelFor& parallel) {
  result_ = {.tick = state_.next_tick++};
  cell_changes_.clear();
  const double damping = get_settings().damping;
  for (const Command& command : commands) {
    state_.settings.apply_command(command);
    std::visit([this](const auto& alternative) { apply(alternative); }, command);
  }
  const bool may_have_amplified = damping != get_settings().damping || !result_.terrain_changed.empty();
  if (may_have_amplified && !still_ && !are_heights_below(max_stable_height)) reset_heights();
  if (!get_settings().paused) {
    if (get_settings().raining) apply_rain();
    if (!still_) step(parallel);
  }
  cell_changes_.sort_runs();
  return result_;
}

void Pond::skip_to(Tick tick) {
  assert(is_at_rest() && tick >= state_.next_tick);
  state_.next_tick = tick;
}

void Pond::apply(const command::Splash& splash) {
  const double peak = height_at_full_power * splash.power;
  for_each_brush_cell(splash.stroke, splash.radius, get_size(), [&](Point cell, double squared_distance) {
    if (state_.terrain.at(cell.x, cell.y) != CellType::water) return;
    float& height = state_.current.at(cell.x, cell.y);
    const double raised = double{height} + peak * (1 - std::sqrt(squared_distance) / splash.radius);
    const float new_height = std::max(height, static_cast<float>(std::min(raised, max_splash_height)));
    cell_changes_.add_increment(cell, new_height - std::exchange(height, new_height));
    still_ = false;
  });
  result_.heights_changed = true;
}

void Pond::apply(const command::Island& island) {
  for_each_brush_cell(island.stroke, island.radius, get_size(),
                      [&](Point cell, double /*squared_distance*/) { set_island(cell, !island.erase); });
}

void Pond::apply(const command::Reset& /*reset*/) {
  reset_heights();
}

void Pond::apply(const command::Clear& /*clear*/) {
  reset_heights();
  state_.terrain.fill(get_interior(get_size()), CellType::water);
  result_.terrain_changed = get_interior(get_size());
}

void Pond::apply(const command::Mask& mask) {
  Point cell{mask.area.x, mask.area.y};
  bool island = false;
  for (const std::uint32_t run : mask.runs) {
    for (std::uint32_t i = 0; i < run; ++i) {
      set_island(cell, island);
      if (++cell.x == mask.area.get_right()) cell = {mask.area.x, cell.y + 1};
    }
    island = !island;
  }
}

void Pond::set_island(Point cell, bool island) {
  CellType& type = state_.terrain.at(cell.x, cell.y);
  const CellType new_type = island ? CellType::island : CellType::water;
  if (type == CellType::border || type == new_type) return;
  type = new_type;
  state_.current.at(cell.x, cell.y) = 0;
  state_.previous.at(cell.x, cell.y) = 0;
  if (!still_) cell_changes_.add_cleared_cell(cell);
  result_.heights_changed = true;
  result_.terrain_changed = get_bounding_box(result_.terrain_changed, {cell.x, cell.y, 1, 1});
}

void Pond::apply_rain() {
  for (int drop_count = state_.rain.take_drop_count(get_settings().rain_rate); drop_count > 0; --drop_count) {
    if (const auto cell = state_.rain.pick_drop_cell(state_.terrain)) {
      apply(command::Splash{{*cell, *cell}, get_settings().rain_power / 2, drop_radius});
    }
  }
}

void Pond::step(const ParallelFor& parallel) {
  const auto damping = static_cast<float>(get_settings().damping);
  const int row_count = get_size().height - 2;
  const int band_count = parallel ? std::max(1, row_count * get_size().width / cells_per_band) : 1;
  const auto step_band = [&](int band) {
    const int top = 1 + row_count * band / band_count;
    const int bottom = 1 + row_count * (band + 1) / band_count;
    kernels::step_rows(
        kernels::StepRowArgs::from_planes(state_.current, state_.previous, state_.terrain, top, damping),
        bottom - top);
  };
  band_count > 1 ? parallel(band_count, step_band) : step_band(0);
  std::swap(state_.current, state_.previous);
  result_.stepped = true;
  if (result_.tick % stillness_check_interval == stillness_check_interval - 1 &&
      are_heights_below(stillness_height))
    reset_heights();
}

void Pond::reset_heights() {
  if (still_) return;
  state_.current.fill(0);
  state_.previous.fill(0);
  cell_changes_.clear();
  still_ = true;
  result_.heights_reset = true;
}

bool Pond::are_heights_below(float limit) const {
  const Rect all = Rect::from_size(get_size());
  return kernels::are_all_below(state_.current, all, limit) &&
         kernels::are_all_below(state_.previous, all, limit);
}

}  // namespace pond
