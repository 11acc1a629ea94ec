#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sim/geometry.hpp"

namespace pond {

/// The cells that one tick's commands and rain changed, so that an encoder need not scan the pond.
class CellChanges {
 public:
  /// Consecutive cells of one row. Runs may overlap.
  struct Run {
    int y = 0;
    int left = 0;
    int right = 0;                  // exclusive
    std::size_t amount_offset = 0;  // into `amounts_`
  };

  explicit CellChanges(Size pond) : pond_(pond) {}

  /// Records that a splash added `amount` to the current height of `cell`.
  void add_increment(Point cell, float amount);

  /// Records that `cell` changed between water and island, which zeroes it in both planes.
  void add_cleared_cell(Point cell);

  /// Sorts the runs. Call it after the last change and before any getter.
  void sort_runs();
  void clear();

  /// Both lists are sorted by row.
  std::span<const Run> get_increments() const { return increments_; }
  std::span<const Run> get_cleared_runs() const { return cleared_runs_; }

  /// Returns the height added to each cell of `run`, which is one of `get_increments()`.
  std::span<const float> get_amounts(const Run& run) const {
    return std::span(amounts_).subspan(run.amount_offset, static_cast<std::size_t>(run.right - run.left));
  }

 private:
  bool append_cell(std::vector<Run>& runs, Point cell);

  Size pond_;
  std::size_t cell_count_ = 0;  // calls of `add_increment` and `add_cleared_cell`
  std::vector<Run> increments_;
  std::vector<Run> cleared_runs_;
  std::vector<float> amounts_;
};

}  // namespace pond
