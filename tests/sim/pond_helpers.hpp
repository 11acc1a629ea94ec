#pragma once

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "sim/pond.hpp"

/// Helpers that run commands on a pond and inspect its cells.
namespace pond::testing {

inline Stroke make_point_stroke(int x, int y) {
  return {{x, y}, {x, y}};
}

inline TickResult run_tick_with(Pond& pond, std::initializer_list<Command> commands) {
  return pond.run_tick({commands.begin(), commands.size()});
}

inline void run_ticks(Pond& pond, int count) {
  for (int i = 0; i < count; ++i) pond.run_tick();
}

/// Returns a paused pond, whose heights show the effect of commands without a step.
inline Pond make_paused_pond(Size size) {
  Pond pond(PondConfig{size});
  run_tick_with(pond, {command::Pause{true}});
  return pond;
}

inline float get_height(const Pond& pond, int x, int y) {
  return pond.get_state().current.at(x, y);
}

inline bool is_island(const Pond& pond, int x, int y) {
  return pond.get_state().terrain.at(x, y) == CellType::island;
}

/// Counts the cells of `area` that satisfy `predicate(x, y)`.
template <class Predicate>
int count_cells(Rect area, Predicate predicate) {
  int count = 0;
  for (int y = area.y; y < area.get_bottom(); ++y) {
    for (int x = area.x; x < area.get_right(); ++x) count += predicate(x, y) ? 1 : 0;
  }
  return count;
}

inline int count_islands(const Pond& pond) {
  return count_cells(Rect::from_size(pond.get_size()), [&](int x, int y) { return is_island(pond, x, y); });
}

/// Counts the cells of `area` that are nonzero in either plane.
inline int count_nonzero_cells(const Pond& pond, Rect area) {
  return count_cells(area, [&](int x, int y) {
    return get_height(pond, x, y) != 0 || pond.get_state().previous.at(x, y) != 0;
  });
}

inline int count_nonzero_cells(const Pond& pond) {
  return count_nonzero_cells(pond, Rect::from_size(pond.get_size()));
}

}  // namespace pond::testing
