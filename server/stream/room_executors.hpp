#pragma once

#include <vector>

#include "async/event_loop.hpp"
#include "async/job.hpp"
#include "sim/parallel.hpp"
#include "stream/tile_quota.hpp"

namespace pond {

/// The server's resources that a source uses.
struct SourceExecutors {
  Executor& compression_pool;    // compresses key frames and pictures, so that they delay no tick
  ParallelFor parallel{};        // for a large pond's tick; if empty, the tick is single-threaded
  JobExecutor* jobs = nullptr;   // for seeks and timelines; if null, a live room caches no timeline
  CellReserver reserve_cells{};  // for tiles
  Executor* large_compression_pool = nullptr;  // if set, for large views, so that they delay no other
};

/// The event loops that run rooms.
struct RoomExecutors {
  /// A tick of a pond with this many cells would delay the other rooms on its loop.
  static constexpr std::size_t min_large_cell_count = 1 << 19;

  std::vector<EventLoop*> loops;
  std::vector<EventLoop*> large_room_loops;
  SourceExecutors source_executors;
};

}  // namespace pond
