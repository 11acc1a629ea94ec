#include "storage/log_player.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/request_error.hpp"

namespace pond {
namespace {

constexpr Tick max_fade_ticks = 10 * ticks_per_second;  // after the last line of a log with no end line
constexpr std::size_t max_lines_per_tick = 1 << 20;

}  // namespace

WorkUnits estimate_tick_work(Size pond, const PondSettings& settings) {
  const double drops = settings.raining ? settings.rain_rate / ticks_per_second : 0;
  return estimate_step_work(pond) + static_cast<WorkUnits>(drops * work_per_drop);
}

LogPlayer::LogPlayer(LogReader reader, LogPlayerOptions options, std::optional<Checkpoint> start)
    : reader_(std::move(reader)),
      options_(options),
      pond_(start ? Pond(std::move(start->state)) : Pond(reader_.get_config())),
      last_line_tick_(start ? start->last_line_tick : 0) {
  if (start) reader_.seek(start->position, last_line_tick_);
  next_line_ = reader_.read_line();
  // A checkpoint's hash line may be followed by another, or by the end line, of the tick that has run.
  if (pond_.get_next_tick() > 0) read_tick_lines(pond_.get_last_tick());
}

bool LogPlayer::is_finished() const {
  if (next_line_ || pond_.get_next_tick() == 0) return false;
  const bool will_rain = pond_.get_settings().raining && !pond_.get_settings().paused;
  return has_end_line_ || (pond_.is_still() && !will_rain) ||
         pond_.get_next_tick() > last_line_tick_ + max_fade_ticks;
}

TickResult LogPlayer::run_tick() {
  read_tick_lines(pond_.get_next_tick());
  const TickResult report = pond_.run_tick(commands_);
  command_count_ += commands_.size();
  if (report.stepped || !pond_.is_at_rest()) {
    charge_work(estimate_tick_work(pond_.get_size(), pond_.get_settings()));
  }
  for (const RecordedHash& recorded : hashes_) verify_hash(recorded, report.tick);
  return report;
}

void LogPlayer::skip_idle_ticks(Tick limit) {
  if (!pond_.is_at_rest() || is_finished()) return;
  const Tick next_event =
      next_line_ ? next_line_->tick : last_line_tick_ + (pond_.is_still() ? 0 : max_fade_ticks);
  pond_.skip_to(std::max(pond_.get_next_tick(), std::min(limit, next_event)));
}

void LogPlayer::read_tick_lines(Tick tick) {
  commands_.clear();
  hashes_.clear();
  for (; next_line_ && next_line_->tick == tick; next_line_ = reader_.read_line()) {
    last_line_tick_ = tick;
    if (auto* command = std::get_if<Command>(&next_line_->entry)) {
      charge_work(estimate_work(*command, pond_.get_size()));
      commands_.push_back(std::move(*command));
    } else if (const auto* hash_entry = std::get_if<HashEntry>(&next_line_->entry)) {
      charge_work(work_per_command);
      if (options_.verify) hashes_.push_back({hash_entry->hash, reader_.get_last_position().line});
    } else {
      has_end_line_ = true;
    }
    if (commands_.size() + hashes_.size() > max_lines_per_tick) {
      throw RequestError(ErrorCode::too_large,
                         fmt::format("{}:{}: tick {} has more than {} lines", reader_.get_name(),
                                     reader_.get_last_position().line, tick, max_lines_per_tick));
    }
  }
}

void LogPlayer::charge_work(WorkUnits work) {
  work_ += work;
  if (work_ <= options_.work_limit) return;
  throw RequestError(
      ErrorCode::too_large,
      fmt::format("{}: playing past tick {} takes more work than the limit of {} units; use pond replay",
                  reader_.get_name(), pond_.get_last_tick(), options_.work_limit));
}

void LogPlayer::verify_hash(const RecordedHash& recorded, Tick tick) {
  const std::uint64_t actual = compute_hash(pond_.get_state());
  if (actual != recorded.hash) {
    const std::string last_match = last_verified_tick_
                                       ? fmt::format("tick {} still matched", *last_verified_tick_)
                                       : "no earlier hash was recorded";
    throw RequestError(ErrorCode::bad_log,
                       fmt::format("{}:{}: tick {} differs: the log has hash {} but the replay gives {}; {}",
                                   reader_.get_name(), recorded.line, tick, format_hash(recorded.hash),
                                   format_hash(actual), last_match));
  }
  ++checked_hash_count_;
  last_verified_tick_ = tick;
}

}  // namespace pond
