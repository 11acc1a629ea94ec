#include "limits/client_limiter.hpp"

#include "base/request_error.hpp"
#include "limits/command_admission.hpp"
#include "limits/overload_detector.hpp"
#include "sim/cost_model.hpp"
#include "support/catch.hpp"

namespace pond::testing {

using namespace std::chrono_literals;

TEST_CASE("each resource has its own bucket, is named in its error, and refills", "[limits]") {
  const std::map<Resource, std::string> expected_messages = {
      {Resource::input_bytes, "sending too much"}, {Resource::messages, "many messages"},
      {Resource::command_work, "large commands"},  {Resource::log_bytes, "disk"},
      {Resource::new_rooms, "many rooms"},         {Resource::key_frame_cells, "joining"},
      {Resource::picture_cells, "pictures"},       {Resource::replay_seconds, "replays"}};
  const TimePoint now(1h);
  for (const auto& [resource, expected_message] : expected_messages) {
    ClientLimiter limiter{ClientLimits{}};
    const Duration refill_time = limiter.charge(
        resource, resource == Resource::new_rooms || resource == Resource::replay_seconds ? 1e3 : 2e9, now);
    std::string message;
    try {
      limiter.consume_or_throw(resource, 0, now + refill_time / 2);
    } catch (const RequestError& error) {
      message = error.what();
    }
    CHECK(message.find(expected_message) != std::string::npos);
    for (const auto& other : expected_messages) {
      if (other.first != resource) CHECK_NOTHROW(limiter.consume_or_throw(other.first, 1, now));
    }
    CHECK_NOTHROW(limiter.consume_or_throw(resource, 0, now + refill_time + 1ms));
  }
}

TEST_CASE("40 people behind one IP address can draw continuously for an hour", "[limits]") {
  constexpr double person_count = 40;
  constexpr double stroke_bytes = 75;
  const Size pond{480, 270};
  const auto stroke_work =
      static_cast<double>(estimate_work(command::Splash{.stroke = {{0, 0}, {20, 20}}}, pond));
  ClientLimiter limiter{ClientLimits{}};
  const auto simulate_one_second = [&](TimePoint now) {
    const double strokes = 60 * person_count;
    const double messages = strokes + (10 + 60) * person_count;  // with pointers, and `seen` for each frame
    REQUIRE(limiter.charge(Resource::input_bytes, messages * (400 + stroke_bytes), now) == 0s);
    limiter.consume_or_throw(Resource::messages, messages, now);
    limiter.consume_or_throw(Resource::command_work, strokes * stroke_work, now);
    limiter.consume_or_throw(Resource::log_bytes, strokes * (stroke_bytes + log_line_overhead_bytes), now);
    limiter.consume_or_throw(Resource::key_frame_cells, person_count * static_cast<double>(pond.get_area()),
                             now);
  };
  for (TimePoint now(1h); now < TimePoint(2h); now += 1s) REQUIRE_NOTHROW(simulate_one_second(now));
}

TEST_CASE("a limiter is evicted only when its buckets are full and it has no connection", "[limits]") {
  ClientLimiterRegistry limiters({});
  const TimePoint now(1h);
  limiters.get_or_create("a")->consume_or_throw(Resource::new_rooms, 200, now);
  const std::weak_ptr<ClientLimiter> depleted = limiters.get_or_create("a");
  const Quota::Permit connection = limiters.get_or_create("b")->acquire_connection_permit();
  const std::weak_ptr<ClientLimiter> connected = limiters.get_or_create("b");
  limiters.evict_idle_clients(now + 3h);
  CHECK(!depleted.expired());
  limiters.evict_idle_clients(now + 4h);
  CHECK(depleted.expired());
  CHECK(!connected.expired());
}

TEST_CASE(
    "overload needs high CPU use and late ticks in 2 consecutive samples, and ends below 0.9 of the limit",
    "[limits]") {
  OverloadDetector detector(0.9);
  OverloadDetector::Sample sample;
  const auto add_sample = [&](Duration cpu_time, double late_ticks) {
    sample = {sample.time + 1s, sample.cpu_time + cpu_time, sample.late_ticks + late_ticks};
    detector.add_sample(sample);
    return detector.is_overloaded();
  };
  for (int second = 0; second < 3; ++second) CHECK(!add_sample(990ms, 0));
  for (int second = 0; second < 3; ++second) CHECK(!add_sample(300ms, 60));
  CHECK(!add_sample(950ms, 5));
  CHECK(add_sample(950ms, 5));
  CHECK(add_sample(850ms, 0));
  CHECK(!add_sample(750ms, 0));
}

}  // namespace pond::testing
