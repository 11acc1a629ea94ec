#include "stream/tile_quota.hpp"

#include <array>

#include <fmt/format.h>

namespace pond {

TileQuota::TileQuota(Size pond_size, CellReserver reserve_cells)
    : full_view_(Rect::from_size(pond_size)),
      reserve_cells_(std::move(reserve_cells)),
      count_quota_(2 * max_screens),
      area_quota_(3 * pond_size.get_area() + (1 << 18)) {}

void TileQuota::reserve_wall_tiles(const WallLayout* layout) {
  std::set<Rect> tiles;
  std::size_t area = 0;
  for (const Rect tile :
       layout != nullptr ? compute_tiles(*layout, full_view_.get_size()) : std::vector<Rect>()) {
    if (!tiles.contains(tile)) area += tile.get_size().get_area();
    if (area <= area_quota_.get_limit()) tiles.insert(tile);  // screens may overlap
  }
  const std::lock_guard lock(mutex_);
  reserved_tiles_ = std::move(tiles);
}

Quota::Permit TileQuota::acquire_permit(Rect view) {
  if (view == full_view_) return nullptr;
  if (intersect(view, full_view_) != view) {
    throw RequestError(
        ErrorCode::out_of_range,
        fmt::format("tile must lie inside the pond's {}x{} cells, got {},{},{},{}", full_view_.width,
                    full_view_.height, view.x, view.y, view.width, view.height));
  }
  std::unique_lock lock(mutex_);
  std::erase_if(permits_, [](const auto& entry) { return entry.second.expired(); });
  if (auto shared = permits_[view].lock()) return shared;

  const std::size_t area = view.get_size().get_area();
  const auto permits = std::make_shared<std::array<Quota::Permit, 3>>();
  auto& [count_permit, area_permit, cell_permit] = *permits;
  if (!reserved_tiles_.contains(view)) {
    count_permit = count_quota_.try_acquire();
    area_permit = area_quota_.try_acquire(area);
    if (!count_permit || !area_permit) {
      throw RequestError(
          ErrorCode::server_full,
          fmt::format("a pond may have at most {} different tiles, of {} cells in all, besides its wall's",
                      count_quota_.get_limit(), area_quota_.get_limit()));
    }
  }
  lock.unlock();  // `reserve_wall_tiles` is called under the lock that `reserve_cells_` acquires
  if (reserve_cells_) cell_permit = reserve_cells_(area);
  lock.lock();
  permits_[view] = permits;
  return permits;
}

}  // namespace pond
