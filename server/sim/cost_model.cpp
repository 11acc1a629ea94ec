#include "sim/cost_model.hpp"

#include <algorithm>
#include <cstdlib>

namespace pond {
namespace {

constexpr WorkUnits work_per_tick = 500;
constexpr WorkUnits work_per_row = 64;
constexpr WorkUnits work_per_brushed_cell = 20;
constexpr WorkUnits work_per_reshaded_cell = 50;  // a look change needs a key frame

WorkUnits estimate_brush_cells(const Stroke& stroke, int radius) {
  const int length = std::abs(stroke.to.x - stroke.from.x) + std::abs(stroke.to.y - stroke.from.y);
  const int diameter = 2 * radius + 1;
  return Size{length + diameter, diameter}.get_area();
}

struct CommandCostVisitor {
  Size pond;

  WorkUnits operator()(const command::Splash& splash) const {
    return work_per_brushed_cell * estimate_brush_cells(splash.stroke, splash.radius);
  }
  WorkUnits operator()(const command::Island& island) const {
    return work_per_brushed_cell * estimate_brush_cells(island.stroke, island.radius);
  }
  WorkUnits operator()(const command::Mask& mask) const {
    return work_per_brushed_cell * mask.area.get_size().get_area() + 1000 * mask.runs.size();
  }
  WorkUnits operator()(const command::Reset& /*reset*/) const { return 2 * pond.get_area(); }
  WorkUnits operator()(const command::Clear& /*clear*/) const { return 8 * pond.get_area(); }
  WorkUnits operator()(const command::SetLook& /*look*/) const {
    return work_per_reshaded_cell * pond.get_area();
  }
  WorkUnits operator()(const auto& /*setting*/) const { return 0; }
};

}  // namespace

WorkUnits estimate_step_work(Size pond) {
  return work_per_tick + pond.get_area() + work_per_row * static_cast<WorkUnits>(pond.height);
}

WorkUnits get_command_burst(Size pond) {
  return std::clamp<WorkUnits>(2 * work_per_reshaded_cell * pond.get_area(), 50'000'000, 500'000'000);
}

WorkUnits estimate_work(const Command& command, Size pond) {
  return work_per_command + std::visit(CommandCostVisitor{pond}, command);
}

}  // namespace pond
