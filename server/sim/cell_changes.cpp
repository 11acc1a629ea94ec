#include "sim/cell_changes.hpp"

#include <algorithm>

namespace pond {
namespace {

// Above this count, the lists would cost more than the whole pond, so every cell is reported as cleared.
std::size_t get_max_listed_cells(Size pond) {
  return 4 * pond.get_area();
}

constexpr std::size_t max_retained_cells = 1 << 12;

}  // namespace

void CellChanges::add_increment(Point cell, float amount) {
  if (append_cell(increments_, cell)) amounts_.push_back(amount);
}

void CellChanges::add_cleared_cell(Point cell) {
  append_cell(cleared_runs_, cell);
}

bool CellChanges::append_cell(std::vector<Run>& runs, Point cell) {
  if (++cell_count_ > get_max_listed_cells(pond_)) return false;
  if (runs.empty() || runs.back().y != cell.y || runs.back().right != cell.x) {
    runs.push_back({cell.y, cell.x, cell.x, amounts_.size()});
  }
  ++runs.back().right;
  return true;
}

void CellChanges::sort_runs() {
  if (cell_count_ > get_max_listed_cells(pond_)) {
    clear();
    for (int y = 0; y < pond_.height; ++y) cleared_runs_.push_back({y, 0, pond_.width});
  }
  // Overlapping increments keep their order, so that their float sum is deterministic.
  std::sort(increments_.begin(), increments_.end(), [](const Run& a, const Run& b) {
    return std::pair(a.y, a.amount_offset) < std::pair(b.y, b.amount_offset);
  });
  std::sort(cleared_runs_.begin(), cleared_runs_.end(), [](const Run& a, const Run& b) { return a.y < b.y; });
}

void CellChanges::clear() {
  if (cell_count_ > max_retained_cells) *this = CellChanges(pond_);
  cell_count_ = 0;
  increments_.clear();
  cleared_runs_.clear();
  amounts_.clear();
}

}  // namespace pond
