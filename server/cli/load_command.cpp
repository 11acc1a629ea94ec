#include "cli/load_command.hpp"

#include <fmt/format.h>

#include "cli/standard_output.hpp"
#include "cli/status_line.hpp"
#include "load/load_run.hpp"
#include "load/report.hpp"
#include "media/atomic_file.hpp"

namespace pond::cli {
namespace {

class LoadCommand {
 public:
  explicit LoadCommand(const LoadOptions& options) : options_(options) {
    loop_.on_interrupt([this] { is_interrupted_ = true; });
  }

  load::Report run() {
    return options_.search.empty() ? load::Report{run_trial(options_.config), {}} : run_search();
  }

 private:
  load::Evaluation run_trial(const load::LoadConfig& config) {
    StatusLine status;
    status.show("making rooms");
    const auto show = [&](const load::TimelineSample& sample) {
      status.show(fmt::format(
          "{} {:.0f}/{:.0f} s: {}/{} bots, {:.0f} frames/s, latency p99 {} ms, {} errors",
          sample.is_ramp ? "ramp" : "load", sample.seconds, config.get_ramp_duration() + config.seconds,
          sample.connected_count, config.get_bot_count(), sample.frames_per_second,
          sample.latency_p99_ms ? fmt::format("{:.0f}", *sample.latency_p99_ms) : "-", sample.errors));
    };
    return load::evaluate_thresholds(load::run_load(loop_, config, is_interrupted_, show),
                                     options_.thresholds);
  }

  load::Report run_search() {
    load::LoadConfig config = options_.config;
    const bool is_for_rooms = options_.search == "rooms";
    int& count = is_for_rooms ? config.room_count : config.viewer_count;
    const int limit = options_.search_limit.value_or(is_for_rooms ? 2000 : 20'000);
    load::SearchResult search{options_.search, 0, false, {}};
    search.max_passing = load::search_max_passing(count, limit, [&](int candidate) {
      count = candidate;
      const bool passed = search.trials.emplace_back(run_trial(config)).has_passed();
      fmt::print(stderr, "{} {}: {}\n", count, search.parameter,
                 passed ? "passed" : search.trials.back().violations.front());
      return is_interrupted_ ? std::nullopt : std::optional(passed);
    });
    search.has_reached_limit = search.max_passing == limit;
    const auto best = std::find_if(search.trials.rbegin(), search.trials.rend(),
                                   std::mem_fn(&load::Evaluation::has_passed));
    return {best == search.trials.rend() || is_interrupted_ ? search.trials.back() : *best, search};
  }

  const LoadOptions& options_;
  client::ClientEventLoop loop_;
  bool is_interrupted_ = false;
};

}  // namespace

void run_load(const LoadOptions& options) {
  std::optional<media::AtomicFile> page;  // opened first, so that an invalid path fails before the run
  if (!options.html.empty()) page.emplace(options.html, /*overwrite=*/true);

  const load::Report report = LoadCommand(options).run();
  if (page) page->commit(load::format_html(report));
  fmt::print("{}", options.json ? load::format_json(report) : load::format_text(report));
  flush_standard_output();
  if (!report.evaluation.has_passed()) {
    throw std::runtime_error("the load test failed: " + report.evaluation.violations.front());
  }
}

}  // namespace pond::cli
