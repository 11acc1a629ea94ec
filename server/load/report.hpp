#pragma once

#include "load/thresholds.hpp"

/// Formats a load test result as JSON, text or HTML. docs/load-testing.md describes the JSON.
namespace pond::load {

/// The result of `--search`.
struct SearchResult {
  std::string parameter;  // "viewers" or "rooms"
  int max_passing = 0;
  bool has_reached_limit = false;
  std::vector<Evaluation> trials;
};

/// The input of every formatter.
struct Report {
  Evaluation evaluation;  // for a search: the largest passing run, or else the last run
  std::optional<SearchResult> search;
};

std::string format_json(const Report& report);
std::string format_text(const Report& report);

/// Returns a self-contained HTML page with charts.
std::string format_html(const Report& report);

// Shared by the formatters.

using TableRows = std::vector<std::vector<std::string>>;

/// Returns a message for each resource limit that the server or the load generator reached.
std::vector<std::string> get_limit_messages(const RunResult& result);

std::string describe_load(const RunResult& result);
TableRows make_timing_rows(const RunResult& result);
TableRows make_summary_rows(const RunResult& result);
TableRows make_search_rows(const SearchResult& search);

/// Returns the closing lines of a report: limits reached, violations and the result.
std::vector<std::string> make_conclusions(const Report& report);

}  // namespace pond::load
