#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "protocol/client_message.hpp"
#include "protocol/server_message.hpp"
#include "room/live_source.hpp"
#include "room/room_handle.hpp"

namespace pond {

/// Tracks the status of a wall's screens, and starts rain while no player sends commands. Use it only on the
/// room's thread.
class WallMonitor : public std::enable_shared_from_this<WallMonitor> {
 public:
  WallMonitor(std::shared_ptr<LiveSource> source, std::shared_ptr<const WallLayout> layout);

  /// `layout` is null if the room has no wall.
  void set_layout(std::shared_ptr<const WallLayout> layout);

  /// Stores a screen's report. A `screen` that is not in the layout is ignored.
  void record_report(const std::string& screen, PersonId id, const message::Report& report);
  void mark_offline(PersonId id);

  /// Returns the status of each screen, in layout order.
  std::vector<ScreenStatus> list_statuses() const;

  /// Restarts the idle time and stops idle rain. Call it before submitting a player's commands.
  void record_player_commands(const std::vector<Command>& commands);

 private:
  struct LastReport {
    PersonId id = 0;  // 0 after a disconnect
    message::Report report;
    TimePoint time;
  };

  std::optional<Duration> get_idle_rain_delay() const;
  void set_rain(bool on);

  std::shared_ptr<LiveSource> source_;
  std::shared_ptr<const WallLayout> layout_;
  std::map<std::string, LastReport> last_reports_;
  TimePoint last_command_time_;
  bool is_idle_rain_ = true;  // initially true, so that a command also stops idle rain from before a restart
};

}  // namespace pond
