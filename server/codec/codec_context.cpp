#include "codec/codec_context.hpp"

namespace pond::codec {

CodecContext::CodecContext(const Viewport& viewport, float initial_gain)
    : view(viewport), gain(initial_gain), terrain(get_size(), CellType::border) {
  Rect water = get_interior(view.pond);
  if (view.look == Look::paper) water = {0, 1, view.pond.width, water.height};
  water = intersect(water, view.rect);
  terrain.fill({water.x - view.rect.x, water.y - view.rect.y, water.width, water.height}, CellType::water);
}

bool CodecContext::toggle_island(Point cell) {
  const Rect in_pond{view.rect.x + cell.x, view.rect.y + cell.y, 1, 1};
  if (intersect(in_pond, get_interior(view.pond)).empty()) return false;
  CellType& type = terrain.at(cell.x, cell.y);
  type = type == CellType::water ? CellType::island : CellType::water;
  type == CellType::island ? ++island_cell_count : --island_cell_count;
  return true;
}

bool CodecContext::is_on_boundary(Point cell) const {
  const auto is_land = [&](int dx, int dy) {
    return terrain.at(cell.x + dx, cell.y + dy) != CellType::water;
  };
  return is_land(-1, 0) || is_land(1, 0) || is_land(0, -1) || is_land(0, 1);
}

bool CodecContext::has_unpredictable_cells() const {
  return view.rect != Rect::from_size(view.pond) || view.look == Look::retro ||
         (view.look == Look::paper && island_cell_count > 0);
}

void CodecContext::shade_row(const Plane& heights, int y, float* shade) const {
  kernels::shade_row(get_shade_args(heights, y, shade), terrain.get_row(y), get_size().width);
  mirror_at_borders(shade);
}

kernels::ShadeRowArgs CodecContext::get_shade_args(const Plane& heights, int y, float* shade) const {
  return kernels::ShadeRowArgs::from_planes(heights, {view.rect.x, view.rect.y + y}, view.look, shade);
}

/// Reflection is equivalent to an inverted mirror image beyond the border, which doubles the slope on the
/// border.
void CodecContext::mirror_at_borders(float* shade) const {
  if (is_left_mirrored()) shade[0] *= 2;
  if (is_right_mirrored()) shade[get_size().width - 1] *= 2;
}

Point CodecContext::get_cell(std::uint32_t index) const {
  const auto width = static_cast<std::uint32_t>(get_size().width);
  return {static_cast<int>(index % width), static_cast<int>(index / width)};
}

}  // namespace pond::codec
