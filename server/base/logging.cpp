#include "base/logging.hpp"

#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

namespace pond::logging {
namespace {

void write_line(spdlog::level::level_enum level, std::string_view event, LogFields fields) {
  if (!spdlog::should_log(level)) return;
  std::string line = fmt::format("msg={:?}", event);
  for (const auto& [name, value] : fields) line += fmt::format(" {}={:?}", name, value);
  spdlog::log(level, "{}", line);
}

}  // namespace

void start(const std::string& level) {
  // Asynchronous, with a queue of 8192 lines that drops the oldest, so blocked output cannot stall a room.
  spdlog::set_default_logger(spdlog::create_async_nb<spdlog::sinks::stderr_sink_mt>("pond"));
  spdlog::set_pattern("time=%Y-%m-%dT%H:%M:%S.%eZ level=%l %v", spdlog::pattern_time_type::utc);
  spdlog::set_level(spdlog::level::from_str(level));
}

void debug(std::string_view event, LogFields fields) {
  write_line(spdlog::level::debug, event, fields);
}

void info(std::string_view event, LogFields fields) {
  write_line(spdlog::level::info, event, fields);
}

void warning(std::string_view event, LogFields fields) {
  write_line(spdlog::level::warn, event, fields);
}

void error(std::string_view event, LogFields fields) {
  write_line(spdlog::level::err, event, fields);
}

}  // namespace pond::logging
