#include <fmt/format.h>
#include <fmt/ranges.h>

#include "load/report.hpp"

namespace pond::load {
namespace {

std::string format_number(const Histogram& times, double fraction) {
  return times.get_count() > 0 ? fmt::format("{:.1f}", times.get_quantile_ms(fraction)) : "-";
}

std::string format_number(std::optional<double> value) {
  return value ? fmt::format("{:.1f}", *value) : "-";
}

std::string format_count(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// Right-aligns all columns except the first, and except the last if `is_last_column_text`.
std::string format_text_table(const TableRows& rows, bool is_last_column_text) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    text += fmt::format("{:<{}}", row[0], widths[0]);
    for (std::size_t i = 1; i < row.size(); ++i) {
      text += fmt::format("   {:>{}}", row[i], is_last_column_text && i + 1 == row.size() ? 1 : widths[i]);
    }
    text += '\n';
  }
  return text + '\n';
}

void add_limits(const RunResult& result, std::vector<std::string>& messages) {
  for (const std::string& limit : get_limit_messages(result)) {
    const std::string message = "Limit: " + limit + '.';
    if (std::find(messages.begin(), messages.end(), message) == messages.end()) {
      messages.push_back(message);
    }
  }
}

}  // namespace

std::vector<std::string> get_limit_messages(const RunResult& result) {
  std::vector<std::string> limits(result.stats.limits.begin(), result.stats.limits.end());
  if (result.is_generator_bottleneck()) {
    limits.emplace_back(
        "the load generator was the bottleneck, so these results may understate the server; give the "
        "generator more CPU, more --threads or a dedicated machine");
  }
  return limits;
}

std::string describe_load(const RunResult& result) {
  const LoadConfig& config = result.config;
  return fmt::format("{} of {}x{} {}{} on {}, with {} and {} each, for {:.1f} s",
                     format_count(config.room_count, "room"), config.pond.size.width, config.pond.size.height,
                     get_style(config.pond.look).name, config.rain ? " in rain" : "", config.server.authority,
                     format_count(config.viewer_count, "viewer"), format_count(config.player_count, "player"),
                     result.seconds);
}

TableRows make_timing_rows(const RunResult& result) {
  const auto row = [](const char* name, const Histogram& times) {
    return std::vector<std::string>{name,
                                    format_number(times, 0.5),
                                    format_number(times, 0.95),
                                    format_number(times, 0.99),
                                    format_number(times, 1),
                                    std::to_string(times.get_count())};
  };
  return {{"milliseconds", "p50", "p95", "p99", "max", "samples"},
          row("splash latency", result.stats.latency),
          row("frame gap", result.stats.frame_gap),
          row("join", result.stats.join)};
}

TableRows make_summary_rows(const RunResult& result) {
  const LoadStats& stats = result.stats;
  const auto& ticks = result.server_ticks;
  TableRows rows = {
      {"frames",
       fmt::format("{}; {} per second per bot", stats.frame_count, format_number(result.frames_per_second))},
      {"bytes", fmt::format("{}; {:.2f} Mbit/s", stats.bytes, result.megabits_per_second)},
      {"commands", std::to_string(stats.command_count)},
      {"resyncs", std::to_string(stats.resync_count)},
      {"connected",
       fmt::format("{} of {} at the end", result.connected_at_end, result.config.get_bot_count())},
      {"late ticks", ticks ? fmt::format("{:.0f} of {:.0f}", ticks->late, ticks->all)
                           : "unknown: /metrics returned no tick counts; it may require --token"},
      {"pictures", fmt::format("{} of {} checked against the log; max error {}",
                               format_count(result.checked_frame_count, "frame"),
                               format_count(result.checked_bot_count, "bot"),
                               format_count(result.max_error_levels, "level"))},
      {"generator",
       fmt::format("{}, the busiest at {:.0f}% of a core; timer lag p99 {} ms",
                   format_count(result.thread_count, "thread"), 100 * result.max_thread_utilization,
                   format_number(stats.generator_lag, 0.99))},
      {"errors", std::to_string(stats.get_error_count())},
  };
  for (const auto& [kind, errors] : stats.errors) {
    rows.push_back({"  " + kind, fmt::format("{}, for example: {}", errors.count, errors.example)});
  }
  return rows;
}

TableRows make_search_rows(const SearchResult& search) {
  TableRows rows = {{"rooms", "viewers per room", "latency p99, ms", "frames per second", "result"}};
  for (const auto& [result, violations] : search.trials) {
    rows.push_back({std::to_string(result.config.room_count), std::to_string(result.config.viewer_count),
                    format_number(result.stats.latency, 0.99), format_number(result.frames_per_second),
                    violations.empty() ? "passed" : violations.front()});
  }
  return rows;
}

std::vector<std::string> make_conclusions(const Report& report) {
  std::vector<std::string> messages;
  add_limits(report.evaluation.result, messages);
  for (const std::string& violation : report.evaluation.violations) {
    messages.push_back("Failed: " + violation + '.');
  }
  if (!report.search) {
    if (report.evaluation.has_passed()) messages.emplace_back("Passed.");
    return messages;
  }
  const SearchResult& search = *report.search;
  for (const Evaluation& trial : search.trials) {
    if (!trial.has_passed()) add_limits(trial.result, messages);
  }
  messages.push_back(fmt::format("Maximum {} that passed: {}{}.", search.parameter, search.max_passing,
                                 search.has_reached_limit ? ", which is the --up-to limit" : ""));
  return messages;
}

std::string format_text(const Report& report) {
  const RunResult& result = report.evaluation.result;
  return fmt::format(
      "{}{}\n\n{}{}{}\n", report.search ? format_text_table(make_search_rows(*report.search), true) : "",
      describe_load(result), format_text_table(make_timing_rows(result), false),
      format_text_table(make_summary_rows(result), true), fmt::join(make_conclusions(report), "\n"));
}

}  // namespace pond::load
