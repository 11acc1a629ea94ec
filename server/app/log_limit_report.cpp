#include "app/log_limit_report.hpp"

#include <fmt/format.h>

#include "async/run_on.hpp"
#include "base/logging.hpp"

namespace pond::app {
namespace {

std::string format_largest_rooms(std::vector<StoredRoom> rooms) {
  constexpr std::size_t max_room_count = 5;
  std::ranges::sort(rooms, std::greater(), &StoredRoom::log_bytes);
  std::vector<std::string> entries;
  for (const StoredRoom& room : std::span(rooms).first(std::min(rooms.size(), max_room_count))) {
    entries.push_back(fmt::format("{} ({} bytes)", room.name, room.log_bytes));
  }
  return fmt::to_string(fmt::join(entries, ", "));
}

}  // namespace

void LogLimitReport::check_limit() {
  const bool was_at_limit =
      std::exchange(is_at_limit_, store_.get_log_bytes() >= limits_.get_rejection_threshold());
  if (was_at_limit && !is_at_limit_) logging::info("the logs are below --max-log-bytes again");
  if (was_at_limit || !is_at_limit_) return;
  run_on<std::string>(
      executor_, [&store = store_] { return format_largest_rooms(store.list()); },
      [limit = limits_.log_bytes](const Result<std::string>& rooms) {
        logging::error(
            "rejecting commands: the logs have reached --max-log-bytes; raise it or delete rooms",
            {{"limit", std::to_string(limit)}, {"largest_rooms", rooms ? *rooms : rooms.get_error().what()}});
      });
}

}  // namespace pond::app
