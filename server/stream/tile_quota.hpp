#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "base/quota.hpp"
#include "protocol/wall_layout.hpp"
#include "sim/geometry.hpp"

namespace pond {

/// Counts cells against the server's memory limit, or throws a `RequestError`. Thread-safe.
using CellReserver = std::function<Quota::Permit(std::size_t cell_count)>;

/// Limits the distinct tiles of one pond, because each needs its own encoder. Thread-safe.
class TileQuota {
 public:
  /// `reserve_cells` may be null.
  explicit TileQuota(Size pond_size, CellReserver reserve_cells = {});

  /// Admits the tiles of the screens in `layout`, which may be null, however many others are in use.
  void reserve_wall_tiles(const WallLayout* layout);

  /// Hold the result while subscribed to `view`. Throws `RequestError` if the quota is exhausted, or `view`
  /// is not inside the pond.
  Quota::Permit acquire_permit(Rect view);

 private:
  Rect full_view_;  // needs no permit
  CellReserver reserve_cells_;
  Quota count_quota_;
  Quota area_quota_;
  std::mutex mutex_;
  std::set<Rect> reserved_tiles_;
  std::map<Rect, Quota::Permit::weak_type> permits_;
};

}  // namespace pond
