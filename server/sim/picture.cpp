#include "sim/picture.hpp"

#include <algorithm>

#include "sim/kernels.hpp"

namespace pond {

void Picture::prepare_buffers(Tick new_tick, const Viewport& viewport, bool is_still) {
  tick = new_tick;
  view = viewport;
  still = is_still;
  shade.resize(view.rect.get_size().get_area());
  islands.resize(shade.size());
}

void Picture::set_row(int y, const float* levels_from_rest, const CellType* cells) {
  const auto width = static_cast<std::size_t>(view.rect.width);
  const std::size_t start = static_cast<std::size_t>(y) * width;
  kernels::shade_to_bytes(levels_from_rest, get_style(view.look).rest_shade, {&shade[start], width});
  std::transform(cells, cells + width, &islands[start],
                 [](CellType cell) { return cell == CellType::island; });
}

void shade_picture(const Pond& pond, Rect rect, Picture& picture) {
  const PondState& state = pond.get_state();
  picture.prepare_buffers(pond.get_last_tick(), {pond.get_size(), rect, state.settings.look},
                          pond.is_still());
  Plane row({rect.width, 1});
  for (int y = 0; y < rect.height; ++y) {
    const CellType* cells = state.terrain.get_row(rect.y + y) + rect.x;
    const auto args = kernels::ShadeRowArgs::from_planes(state.current, {rect.x, rect.y + y},
                                                         state.settings.look, row.get_row(0));
    kernels::shade_row(args, cells, rect.width);
    picture.set_row(y, row.get_row(0), cells);
  }
}

}  // namespace pond
