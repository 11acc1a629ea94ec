#include <cmath>

#include <nlohmann/json.hpp>

#include "load/report.hpp"

namespace pond::load {
namespace {

Json round_to_json(std::optional<double> value) {
  return value ? Json(std::round(*value * 1000) / 1000) : Json();
}

Json to_json(const Histogram& times) {
  const auto get_quantile = [&](double fraction) {
    return times.get_count() > 0 ? Json(times.get_quantile_ms(fraction)) : Json();
  };
  return {{"p50", get_quantile(0.5)},
          {"p95", get_quantile(0.95)},
          {"p99", get_quantile(0.99)},
          {"max", get_quantile(1)},
          {"samples", times.get_count()}};
}

Json to_json(const LoadConfig& config) {
  return {{"rooms", config.room_count},
          {"viewers", config.viewer_count},
          {"players", config.player_count},
          {"width", config.pond.size.width},
          {"height", config.pond.size.height},
          {"look", get_style(config.pond.look).name},
          {"rain", round_to_json(config.rain)},
          {"ramp_seconds", round_to_json(config.get_ramp_duration())},
          {"seed", config.seed}};
}

Json to_json(const TimelineSample& sample) {
  return {{"seconds", round_to_json(sample.seconds)},
          {"ramp", sample.is_ramp},
          {"connected", sample.connected_count},
          {"frames_a_second", round_to_json(sample.frames_per_second)},
          {"megabits_a_second", round_to_json(sample.megabits_per_second)},
          {"latency_p50_ms", round_to_json(sample.latency_p50_ms)},
          {"latency_p99_ms", round_to_json(sample.latency_p99_ms)},
          {"errors", sample.errors}};
}

Json to_json(const Evaluation& evaluation) {
  const RunResult& result = evaluation.result;
  const LoadStats& stats = result.stats;
  Json kinds = Json::object();
  for (const auto& [kind, errors] : stats.errors) {
    kinds[kind] = {{"count", errors.count}, {"example", errors.example}};
  }
  const auto& ticks = result.server_ticks;
  return {{"passed", evaluation.has_passed()},
          {"misses", evaluation.violations},
          {"limits", get_limit_messages(result)},
          {"plan", to_json(result.config)},
          {"seconds", round_to_json(result.seconds)},
          {"latency_ms", to_json(stats.latency)},
          {"frame_gap_ms", to_json(stats.frame_gap)},
          {"join_ms", to_json(stats.join)},
          {"frames", stats.frame_count},
          {"frames_a_second", round_to_json(result.frames_per_second)},
          {"bytes", stats.bytes},
          {"megabits_a_second", round_to_json(result.megabits_per_second)},
          {"commands", stats.command_count},
          {"resyncs", stats.resync_count},
          {"connected_at_end", result.connected_at_end},
          {"errors", stats.get_error_count()},
          {"errors_by_kind", kinds},
          {"server_ticks",
           ticks ? Json{{"all", std::llround(ticks->all)}, {"late", std::llround(ticks->late)}} : Json()},
          {"sample",
           {{"witnesses", result.latency_observer_count},
            {"checked_bots", result.checked_bot_count},
            {"checked_frames", result.checked_frame_count},
            {"worst_error_levels", result.max_error_levels}}},
          {"generator",
           {{"bottleneck", result.is_generator_bottleneck()},
            {"threads", result.thread_count},
            {"busiest_thread", round_to_json(result.max_thread_utilization)},
            {"lag_ms", to_json(stats.generator_lag)}}}};
}

template <class T>
Json to_json_array(const std::vector<T>& items) {
  Json list = Json::array();
  for (const T& item : items) list.push_back(to_json(item));
  return list;
}

}  // namespace

std::string format_json(const Report& report) {
  Json object = to_json(report.evaluation);
  if (const auto& search = report.search) {
    object["search"] = {{"what", search->parameter},
                        {"most", search->max_passing},
                        {"trials", to_json_array(search->trials)}};
  }
  object["timeline"] = to_json_array(report.evaluation.result.timeline);
  return object.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + '\n';
}

}  // namespace pond::load
