#include "storage/replay_index.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "storage/recovery.hpp"
#include "storage/timeline_scan.hpp"

namespace pond {
namespace {

constexpr WorkUnits initial_spacing_work = 500'000'000;  // about 50 ms
constexpr std::size_t checkpoint_budget_bytes = 128 << 20;
constexpr std::size_t checkpoint_bytes_per_cell = 2 * sizeof(float) + sizeof(CellType);

}  // namespace

ReplayIndex::ReplayIndex(LogSnapshot snapshot, std::string name, OversizePolicy oversize_policy, Job& job)
    : snapshot_(std::move(snapshot)), name_(std::move(name)), config_(create_reader().get_config()) {
  const LogSummary summary = scan_log(snapshot_, name_, job);
  timeline_ = summary.timeline;
  max_tick_work_ = summary.max_tick_work;
  warning_ = summary.warning;
  if (snapshot_.checkpoints != nullptr) return;
  try {
    if (summary.min_work > static_cast<double>(max_work)) {
      throw RequestError(
          ErrorCode::too_large,
          fmt::format("{}: playing to tick {} takes more work than the limit of {} units; use pond replay",
                      name_, timeline_.last_tick, max_work));
    }
    build_checkpoints(job);
  } catch (const RequestError& error) {
    if (error.get_code() != ErrorCode::too_large || oversize_policy == OversizePolicy::reject) throw;
  }
}

LogPlayer ReplayIndex::create_player_at(Tick tick, const Job& job) const {
  const auto later =
      std::partition_point(checkpoints_.begin(), checkpoints_.end(),
                           [&](const Checkpoint& item) { return item.state.next_tick <= tick; });
  const Checkpoint* cached = later == checkpoints_.begin() ? nullptr : &*std::prev(later);
  auto start = snapshot_.find_checkpoint(cached != nullptr ? cached->state.next_tick : 0, tick);
  if (!start && cached != nullptr) start = *cached;

  LogPlayer player(create_reader(), {.work_limit = max_work}, std::move(start));
  play_with_checkpoints(player, snapshot_, job, [&] {
    if (player.get_pond().get_next_tick() > tick || player.is_finished()) return false;
    player.skip_idle_ticks(tick);
    player.run_tick();
    return true;
  });
  player.remove_work_limit();
  return player;
}

std::size_t ReplayIndex::estimate_memory_cells() const {
  constexpr std::size_t bytes_per_live_cell = 2 * checkpoint_bytes_per_cell;  // with its encoder
  const std::size_t cells = config_.size.get_area();
  return cells + (checkpoints_.size() * cells * checkpoint_bytes_per_cell + snapshot_.bytes_in_memory) /
                     bytes_per_live_cell;
}

void ReplayIndex::build_checkpoints(const Job& job) {
  const std::size_t max_count =
      checkpoint_budget_bytes / (checkpoint_bytes_per_cell * config_.size.get_area());
  LogPlayer player(create_reader(), {.work_limit = max_work});
  for (WorkUnits spacing = initial_spacing_work;;) {
    const WorkUnits checkpoint_work = player.get_work_done() + spacing;
    while (!player.is_finished() && player.get_work_done() < checkpoint_work) {
      job.yield();
      player.skip_idle_ticks();
      player.run_tick();
    }
    if (player.is_finished()) {
      timeline_.last_tick = player.get_pond().get_last_tick();
      return;
    }
    if (max_count > 0) checkpoints_.push_back(player.create_checkpoint());
    if (checkpoints_.size() > max_count) {  // Keep every second checkpoint, and double the spacing.
      for (std::size_t i = 1; i < checkpoints_.size(); i += 2) {
        checkpoints_[i / 2] = std::move(checkpoints_[i]);
      }
      checkpoints_.erase(checkpoints_.begin() + std::ssize(checkpoints_) / 2, checkpoints_.end());
      spacing *= 2;
    }
  }
}

}  // namespace pond
