#include <cmath>

#include <boost/property_tree/detail/xml_parser_utils.hpp>
#include <fmt/format.h>

#include "load/report.hpp"

namespace pond::load {
namespace {

constexpr std::string_view page_head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>pond load test</title>
<style>
  :root { color-scheme: light dark; --first: #1487a0; --second: #d2691e; --grid: #8884 }
  body { font: 15px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
  h2 { font-size: 1rem; margin: 0 }
  table { border-collapse: collapse; margin: 1.5rem 0; font-variant-numeric: tabular-nums }
  th, td { padding: .2rem 1.5rem .2rem 0; text-align: left; vertical-align: top; border-bottom: 1px solid var(--grid) }
  .passed, .failed { border-left: .3rem solid #2a9d5c; padding-left: 1rem; font-weight: 600 }
  .failed { border-color: #d1403f }
  .charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 24rem), 1fr)); gap: 1.5rem }
  svg { width: 100%; font-size: 12px; fill: currentColor }
  line { stroke: var(--grid) }
  rect { fill: var(--grid); opacity: .5 }
  polyline { fill: none; stroke-width: 2; stroke-linejoin: round; stroke-linecap: round }
</style>
<h1>pond load test</h1>
)";

std::string escape_html(const std::string& text) {
  return boost::property_tree::xml_parser::encode_char_entities(text);
}

std::string format_html_table(const TableRows& rows, bool has_headings) {
  std::string html = "<table>\n";
  for (const auto& row : rows) {
    html += "<tr>";
    for (const std::string& cell : row) {
      const bool is_heading = has_headings ? &row == &rows.front() : &cell == &row.front();
      html += fmt::format("<{0}>{1}</{0}>", is_heading ? "th" : "td", escape_html(cell));
    }
    html += '\n';
  }
  return html + "</table>\n";
}

struct Series {
  std::string_view name;
  std::optional<double> (*get_value)(const TimelineSample&);
};

/// Returns 1, 2 or 5 times a power of ten, such that five steps cover `extent`.
double compute_axis_step(double extent) {
  const double power = std::pow(10, std::floor(std::log10(extent / 5)));
  for (const double multiple : {1, 2, 5}) {
    if (5 * multiple * power >= extent) return multiple * power;
  }
  return 10 * power;
}

std::string format_chart(std::string_view title, const std::vector<TimelineSample>& timeline,
                         std::initializer_list<Series> series_list) {
  constexpr double left = 52;
  constexpr double right = 468;
  constexpr double top = 12;
  constexpr double bottom = 192;
  double max_value = 1e-3;
  double ramp_end = 0;
  for (const TimelineSample& sample : timeline) {
    for (const Series& series : series_list) {
      max_value = std::max(max_value, series.get_value(sample).value_or(0));
    }
    if (sample.is_ramp) ramp_end = sample.seconds;
  }
  const double last_second = timeline.back().seconds;
  const double y_step = compute_axis_step(max_value);
  const double y_steps = std::ceil(max_value / y_step);
  const auto to_x = [&](double seconds) { return left + (right - left) * seconds / last_second; };
  const auto to_y = [&](double value) { return bottom - (bottom - top) * value / (y_steps * y_step); };

  std::string svg = fmt::format(R"(<rect x="{}" y="{}" width="{:.1f}" height="{}"/>)", left, top,
                                to_x(ramp_end) - left, bottom - top);
  for (int i = 0; i <= y_steps; ++i) {
    svg += fmt::format(R"(<line x1="{0}" x2="{1}" y1="{2:.1f}" y2="{2:.1f}"/>)"
                       R"(<text x="{0}" y="{2:.1f}" dx="-6" dy="4" text-anchor="end">{3:g}</text>)",
                       left, right, to_y(i * y_step), i * y_step);
  }
  const double x_step = compute_axis_step(last_second);
  for (int i = 0; i * x_step <= last_second; ++i) {
    svg += fmt::format(R"(<text x="{:.1f}" y="{}" dy="18" text-anchor="middle">{:g} s</text>)",
                       to_x(i * x_step), bottom, i * x_step);
  }
  std::string legend;
  for (const Series& series : series_list) {
    const std::string_view color = &series == series_list.begin() ? "var(--first)" : "var(--second)";
    legend += fmt::format(R"( <span style="color: {}">{}</span>)", color, series.name);
    svg += fmt::format(R"(<polyline style="stroke: {}" points=")", color);
    for (const TimelineSample& sample : timeline) {
      if (const auto value = series.get_value(sample)) {
        svg += fmt::format("{:.1f},{:.1f} ", to_x(sample.seconds), to_y(*value));
      }
    }
    svg += "\"/>";
  }
  return fmt::format(
      R"(<section><h2>{0}{1}</h2><svg viewBox="0 0 490 216" role="img" aria-label="{0}">{2}</svg></section>)"
      "\n",
      title, legend, svg);
}

template <auto member>
std::optional<double> get_member(const TimelineSample& sample) {
  return std::optional<double>(sample.*member);
}

std::string format_charts(const std::vector<TimelineSample>& timeline) {
  if (timeline.empty()) return {};
  return "<div class=\"charts\">\n" +
         format_chart("Splash latency, ms", timeline,
                      {{"p50", get_member<&TimelineSample::latency_p50_ms>},
                       {"p99", get_member<&TimelineSample::latency_p99_ms>}}) +
         format_chart("Frames per second per bot", timeline,
                      {{"", get_member<&TimelineSample::frames_per_second>}}) +
         format_chart("Bots", timeline,
                      {{"connected", get_member<&TimelineSample::connected_count>},
                       {"cumulative errors", get_member<&TimelineSample::errors>}}) +
         format_chart("Mbit/s", timeline, {{"", get_member<&TimelineSample::megabits_per_second>}}) +
         "</div>\n<p>The shaded interval is the ramp. Latency, frame gap and rate statistics exclude "
         "it.</p>\n";
}

}  // namespace

std::string format_html(const Report& report) {
  const RunResult& result = report.evaluation.result;
  std::string html =
      fmt::format("{}<p>{}</p>\n<div class=\"{}\">", page_head, escape_html(describe_load(result)),
                  report.evaluation.has_passed() ? "passed" : "failed");
  for (const std::string& message : make_conclusions(report)) html += "<p>" + escape_html(message) + "</p>";
  html += "</div>\n";
  if (report.search) html += format_html_table(make_search_rows(*report.search), true);
  return html + format_html_table(make_timing_rows(result), true) + format_charts(result.timeline) +
         format_html_table(make_summary_rows(result), false) + "</html>\n";
}

}  // namespace pond::load
