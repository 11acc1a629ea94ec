#include "load/load_run.hpp"

#include <fmt/format.h>

#include "base/file_limit.hpp"
#include "load/bot_assignment.hpp"
#include "load/bot_thread.hpp"

namespace pond::load {
namespace {

using namespace std::chrono_literals;

constexpr Duration ramp_join_timeout = 2s;
constexpr Duration drain_timeout = 5s;
constexpr std::int64_t bots_per_thread = 2500;
constexpr std::uint64_t reserved_file_count = 32;

double to_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

/// By default uses at most half the cores, which leaves the rest for a server on the same machine.
std::size_t get_thread_count(const LoadConfig& config) {
  const std::int64_t default_limit = std::max(1U, std::thread::hardware_concurrency() / 2);
  return config.thread_count.value_or(
      static_cast<int>(std::min(1 + (config.get_bot_count() - 1) / bots_per_thread, default_limit)));
}

/// Runs the three phases that have bots: ramp, full load and drain.
class LoadRunner {
 public:
  LoadRunner(client::ClientEventLoop& loop, BotAssignment& assignment, RunResult& result,
             const bool& is_interrupted, const std::function<void(const TimelineSample&)>& on_progress)
      : loop_(loop),
        result_(result),
        is_interrupted_(is_interrupted),
        on_progress_(on_progress),
        healthy_bot_count_(static_cast<double>(assignment.healthy_bot_count)),
        cpu_times_(assignment.bot_configs.size()) {
    for (auto& bot_configs : assignment.bot_configs) threads_.emplace_back(std::move(bot_configs), start_);
  }

  void run() {
    ramp_up();
    const auto ticks_before = request_tick_counts();
    measure_full_load();
    const auto ticks_after = request_tick_counts();
    drain();
    loop_.run();  // until both /metrics requests complete
    if (*ticks_before && *ticks_after && (*ticks_after)->all >= (*ticks_before)->all) {
      result_.server_ticks = {(*ticks_after)->all - (*ticks_before)->all,
                              (*ticks_after)->late - (*ticks_before)->late};
    }
  }

 private:
  /// Extends the ramp by up to `ramp_join_timeout`, until every bot has attempted to join.
  void ramp_up() {
    const TimePoint planned_end = start_ + to_duration(result_.config.get_ramp_duration());
    sample_until(planned_end, /*is_ramp=*/true);
    while (!all_attempted_join_ && !is_interrupted_ && last_sample_time_ < planned_end + ramp_join_timeout) {
      sample_until(last_sample_time_ + 250ms, /*is_ramp=*/true);
    }
  }

  void measure_full_load() {
    const TimePoint start_time = last_sample_time_;
    const std::vector<Duration> cpu_times_before = cpu_times_;
    const std::uint64_t bytes_before = result_.stats.bytes;
    sample_until(start_time + to_duration(result_.config.seconds), /*is_ramp=*/false);
    if (last_sample_time_ == start_time) return;

    const double seconds = result_.seconds = to_seconds(last_sample_time_ - start_time);
    if (healthy_bot_count_ > 0) result_.frames_per_second = compute_frame_rate(result_.stats, seconds);
    result_.megabits_per_second = to_megabits(result_.stats.bytes - bytes_before) / seconds;
    result_.connected_at_end = connected_count_;
    for (std::size_t i = 0; i < threads_.size(); ++i) {
      const double utilization = to_seconds(cpu_times_[i] - cpu_times_before[i]) / seconds;
      result_.max_thread_utilization = std::max(result_.max_thread_utilization, utilization);
    }
  }

  /// Waits up to `drain_timeout` for the frames of the last commands. Missing ones count as errors.
  void drain() {
    for (BotThread& thread : threads_) thread.begin_shutdown();
    const TimePoint deadline = loop_.now() + drain_timeout;
    // Requires two consecutive samples, because a splash on one thread adds pending work on the others.
    for (int drained_sample_count = 0;
         drained_sample_count < 2 && !is_interrupted_ && loop_.now() < deadline;) {
      wait_until(loop_.now() + 30ms);
      result_.stats.merge(collect_samples());
      drained_sample_count = is_drained_ ? drained_sample_count + 1 : 0;
    }
    if (!is_interrupted_) {
      for (BotThread& thread : threads_) thread.finish();
      result_.stats.merge(collect_samples());
    }
    threads_.clear();
  }

  void sample_until(TimePoint end, bool is_ramp) {
    while (last_sample_time_ < end && !is_interrupted_) {
      const TimePoint start_time = last_sample_time_;
      // Intervals last at least 100 ms, because rates over shorter ones are noise.
      wait_until(std::clamp(end, start_time + 100ms, start_time + (end - start_time < 1500ms ? 1500ms : 1s)));
      const LoadStats interval_stats = collect_samples();
      is_ramp ? result_.stats.merge_events(interval_stats) : result_.stats.merge(interval_stats);
      const double seconds = to_seconds(last_sample_time_ - start_time);
      const auto get_latency = [&](double fraction) {
        return interval_stats.latency.get_count() > 0
                   ? std::optional(interval_stats.latency.get_quantile_ms(fraction))
                   : std::nullopt;
      };
      result_.timeline.push_back({to_seconds(last_sample_time_ - start_), is_ramp, connected_count_,
                                  compute_frame_rate(interval_stats, seconds),
                                  to_megabits(interval_stats.bytes) / seconds, get_latency(0.5),
                                  get_latency(0.99), result_.stats.get_error_count()});
      on_progress_(result_.timeline.back());
    }
  }

  LoadStats collect_samples() {
    LoadStats stats;
    connected_count_ = 0;
    all_attempted_join_ = is_drained_ = true;
    for (std::size_t i = 0; i < threads_.size(); ++i) {
      const BotThread::ThreadSample sample = threads_[i].take_sample();
      stats.merge(sample.stats);
      connected_count_ += sample.connected_count;
      all_attempted_join_ = all_attempted_join_ && sample.all_attempted_join;
      is_drained_ = is_drained_ && sample.is_drained;
      cpu_times_[i] = sample.cpu_time;
    }
    last_sample_time_ = loop_.now();
    return stats;
  }

  void wait_until(TimePoint when) {
    loop_.post_at(when, [] {});
    loop_.run_until([&] { return is_interrupted_ || loop_.now() >= when; });
  }

  /// The returned value is set when the response arrives, and stays empty if the request fails.
  std::shared_ptr<std::optional<TickCounts>> request_tick_counts() {
    auto counts = std::make_shared<std::optional<TickCounts>>();
    const LoadConfig& config = result_.config;
    loop_.fetch(
        "GET", config.server.append_path("metrics", config.token), {},
        [counts](const client::HttpResponse& response) { *counts = read_tick_counts(response.body); });
    return counts;
  }

  double compute_frame_rate(const LoadStats& stats, double seconds) const {
    return static_cast<double>(stats.healthy_frame_count) / seconds / std::max(healthy_bot_count_, 1.0);
  }

  static double to_megabits(std::uint64_t bytes) { return static_cast<double>(bytes) * 8e-6; }

  client::ClientEventLoop& loop_;
  RunResult& result_;
  const bool& is_interrupted_;
  const std::function<void(const TimelineSample&)>& on_progress_;
  double healthy_bot_count_;
  TimePoint start_ = loop_.now();
  std::deque<BotThread> threads_;

  // Values of the last sample.
  TimePoint last_sample_time_ = start_;
  std::vector<Duration> cpu_times_;
  std::size_t connected_count_ = 0;
  bool all_attempted_join_ = false;
  bool is_drained_ = false;
};

void verify_frames(const BotAssignment& assignment, TestRooms& rooms, RunResult& result,
                   const bool& is_interrupted) {
  for (const auto& [room, verifier] : assignment.verifiers_by_room) {
    if (is_interrupted) return;
    try {
      const auto verification =
          verifier->compare_with(LogReader(make_text_source(rooms.fetch_log(room)), "the room's log"));
      result.checked_bot_count += verification.frame_count > 0 ? 1 : 0;
      result.checked_frame_count += verification.frame_count;
      result.max_error_levels = std::max(result.max_error_levels, verification.max_error);
      if (verification.error) result.stats.add_error("wrong_picture", *verification.error);
    } catch (const std::runtime_error& error) {
      result.stats.add_error("unchecked_picture", error.what());
    }
  }
}

/// Raises RLIMIT_NOFILE. If it is still too low, records that in `result` and returns false.
bool check_file_limit(RunResult& result) {
  const std::uint64_t required_count =
      result.config.get_bot_count() + reserved_file_count + 4 * result.thread_count;
  const std::uint64_t file_limit = raise_file_limit();
  if (required_count <= file_limit) return true;
  result.stats.add_error("refused", "too many open files");
  result.stats.limits.insert(fmt::format(
      "the generator needs {} open files but may have {}; raise `ulimit -Hn`", required_count, file_limit));
  return false;
}

}  // namespace

RunResult run_load(client::ClientEventLoop& loop, const LoadConfig& config, const bool& is_interrupted,
                   const std::function<void(const TimelineSample&)>& on_progress) {
  RunResult result;
  result.config = config;
  result.thread_count = get_thread_count(config);
  if (!check_file_limit(result)) return result;

  TestRooms rooms(loop, config);
  if (const auto failure = rooms.create(is_interrupted)) {
    result.stats.add_failure("refused", *failure);
    if (result.stats.limits.empty()) throw std::runtime_error(failure->message);
  } else if (!is_interrupted) {
    BotAssignment assignment(config, rooms.get_socket_urls(), result.thread_count);
    result.latency_observer_count = assignment.latency_observer_count;
    LoadRunner(loop, assignment, result, is_interrupted, on_progress).run();
    verify_frames(assignment, rooms, result, is_interrupted);
  }
  rooms.remove(result.stats);
  result.was_interrupted = is_interrupted;
  return result;
}

}  // namespace pond::load
