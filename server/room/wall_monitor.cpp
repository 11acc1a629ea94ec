#include "room/wall_monitor.hpp"

#include <algorithm>

namespace pond {
namespace {

constexpr std::chrono::seconds report_timeout{5};  // screens report every second

}  // namespace

WallMonitor::WallMonitor(std::shared_ptr<LiveSource> source, std::shared_ptr<const WallLayout> layout)
    : source_(std::move(source)), layout_(std::move(layout)), last_command_time_(source_->get_loop().now()) {}

void WallMonitor::set_layout(std::shared_ptr<const WallLayout> layout) {
  const bool had_idle_rain = get_idle_rain_delay().has_value();
  layout_ = std::move(layout);
  std::erase_if(last_reports_,
                [&](const auto& entry) { return !layout_ || !layout_->has_screen(entry.first); });
  if (had_idle_rain && !get_idle_rain_delay() && is_idle_rain_) set_rain(false);
}

void WallMonitor::record_report(const std::string& screen, PersonId id, const message::Report& report) {
  if (!layout_ || !layout_->has_screen(screen)) return;
  const TimePoint now = source_->get_loop().now();
  last_reports_[screen] = {id, report, now};
  // Only reports trigger this check, so a wall whose screens are off starts no rain.
  if (get_idle_rain_delay() && now - last_command_time_ >= *get_idle_rain_delay()) set_rain(true);
}

void WallMonitor::mark_offline(PersonId id) {
  for (auto& [screen, last_report] : last_reports_) {
    if (last_report.id == id) last_report.id = 0;
  }
}

std::vector<ScreenStatus> WallMonitor::list_statuses() const {
  std::vector<ScreenStatus> statuses;
  if (!layout_) return statuses;
  for (const WallScreen& screen : layout_->screens) {
    ScreenStatus& status = statuses.emplace_back(ScreenStatus{screen.name});
    const auto found = last_reports_.find(screen.name);
    if (found == last_reports_.end()) continue;
    const auto& [id, report, time] = found->second;
    status.report = report;
    status.time_since_report = source_->get_loop().now() - time;
    status.state = status.time_since_report < report_timeout ? ScreenState::online : ScreenState::silent;
    if (id == 0) status.state = ScreenState::offline;
  }
  return statuses;
}

void WallMonitor::record_player_commands(const std::vector<Command>& commands) {
  last_command_time_ = source_->get_loop().now();
  const auto sets_rain = [](const Command& command) {
    return std::holds_alternative<command::Rain>(command);
  };
  if (std::exchange(is_idle_rain_, false) && get_idle_rain_delay() &&
      std::none_of(commands.begin(), commands.end(), sets_rain)) {
    set_rain(false);
  }
}

std::optional<Duration> WallMonitor::get_idle_rain_delay() const {
  if (!layout_ || layout_->idle_rain_seconds == 0) return std::nullopt;
  return std::chrono::ceil<Duration>(std::chrono::duration<double>(layout_->idle_rain_seconds));
}

void WallMonitor::set_rain(bool on) {
  source_->inspect([self = weak_from_this(), on](const Result<const Pond*>& pond) {
    const auto wall = self.lock();
    if (!wall || !pond || (*pond)->get_settings().raining == on) return;
    wall->is_idle_rain_ = on;
    wall->source_->submit({command::Rain{.on = on}}, [](const Result<Tick>& /*tick*/) {});
  });
}

}  // namespace pond
