#include <algorithm>
#include <cmath>

#include "load/latency_meter.hpp"
#include "load/thresholds.hpp"
#include "support/catch.hpp"

namespace pond::testing {

using namespace std::chrono_literals;

TEST_CASE("histogram quantiles are never too low, and at most 1/64 too high", "[load]") {
  std::minstd_rand random = load::create_random_engine(1);
  std::vector<std::int64_t> microseconds(5000);
  std::array<load::Histogram, 2> halves;
  for (std::int64_t& sample : microseconds) {
    sample = std::llround(std::exp(22 * load::generate_fraction(random)));
    halves.at(sample < 1000 ? 0 : 1).add(std::chrono::microseconds(sample));
  }
  halves[0].merge(halves[1]);
  std::sort(microseconds.begin(), microseconds.end());
  for (std::size_t eighths = 1; eighths <= 8; ++eighths) {
    const double expected = static_cast<double>(microseconds[625 * eighths - 1]) / 1000;
    const double actual = halves[0].get_quantile_ms(static_cast<double>(eighths) / 8);
    CHECK(actual >= expected);
    CHECK(actual <= (eighths == 8 ? expected : expected * 65 / 64));
  }
}

TEST_CASE("latency is measured from the scheduled time to the first frame that includes the splash",
          "[load]") {
  const TimePoint start;
  load::LatencyMeter meter;
  load::LoadStats stats;
  meter.record_frame(9, start + 5ms, stats);
  SECTION("the acknowledgement comes first") {
    meter.record_splash({start, 10}, stats);
    meter.record_frame(10, start + 30ms, stats);
    meter.record_frame(11, start + 47ms, stats);
  }
  SECTION("the frame comes first") {
    meter.record_frame(10, start + 30ms, stats);
    meter.record_frame(11, start + 47ms, stats);
    meter.record_splash({start, 10}, stats);
  }
  SECTION("a key frame skips the splash's tick") {
    meter.record_splash({start, 10}, stats);
    meter.record_frame(90, start + 30ms, stats);
  }
  SECTION("no frame arrives") {
    meter.record_splash({start, 10}, stats);
    CHECK(meter.discard_pending(start + 30ms, stats) == 1);
  }
  CHECK(stats.latency.get_count() == 1);
  CHECK(stats.latency.get_quantile_ms(1) == 30);
}

TEST_CASE("a threshold is violated by a value beyond it, or by an unmeasured value", "[load]") {
  using Violations = std::vector<std::string>;
  load::RunResult result;
  result.stats.frame_count = 100;
  result.stats.latency.add(40ms);
  result.stats.add_error("dropped", "");
  result.frames_per_second = 50;
  load::Thresholds thresholds;
  thresholds.errors = 1;
  thresholds.latency_p99_ms = 40;
  thresholds.frames_per_second = 50;
  CHECK(load::evaluate_thresholds(result, thresholds).has_passed());

  thresholds.latency_p99_ms = 39;
  thresholds.frames_per_second = 55;
  thresholds.late_ticks_percent = 1;
  CHECK(load::evaluate_thresholds(result, thresholds).violations ==
        Violations{"latency p99 in ms is 40.0, above 39", "the frame rate is 50.0, below 55",
                   "the percentage of late ticks could not be measured"});

  result.stats.add_error("wrong_picture", "");
  thresholds = {};
  thresholds.errors = 1000;
  CHECK(load::evaluate_thresholds(result, thresholds).violations ==
        Violations{"some frames were invalid or incorrect"});
}

TEST_CASE("a search finds the capacity to within 10%, in at most 17 runs", "[load]") {
  const int first = GENERATE(0, 10, 5000);
  for (const int capacity : {0, 1, 2, 7, 10, 333, 2999, 3000, 9000}) {
    CAPTURE(first, capacity);
    int run_count = 0;
    const int max_passing = load::search_max_passing(first, 3000, [&](int count) {
      ++run_count;
      return count <= capacity;
    });
    CHECK(max_passing <= std::min(capacity, 3000));
    CHECK(max_passing * 11 >= std::min(capacity, 3000) * 10);
    CHECK(run_count <= 17);
  }
}

TEST_CASE("tick counts are summed from Prometheus text", "[load]") {
  const auto counts = load::read_tick_counts(
      "# HELP pond_ticks_total 7\npond_ticks_total{a=\"x y\"} 1e3\npond_ticks_total{a=\"z\"} "
      "5\npond_late_ticks_total 2\n");
  CHECK(counts.value_or(load::TickCounts{}).all == 1005);
  CHECK(counts.value_or(load::TickCounts{}).late == 2);
  CHECK_FALSE(load::read_tick_counts(R"({"type":"error","message":"needs a token"})"));
}

}  // namespace pond::testing
