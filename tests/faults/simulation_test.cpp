// POND_SIMULATION_STEPS is the number of steps for both stores together, and POND_SIMULATION_SEED the first
// seed. A run continues past its steps until every kind of step and fault has happened.
#include "faults/simulation.hpp"

#include <cstdlib>

#include <spdlog/spdlog.h>

#include "redis/redis_server.hpp"
#include "support/catch.hpp"

namespace pond::testing {
namespace {

constexpr std::uint64_t default_simulation_steps = 240;
constexpr std::uint64_t default_simulation_seed = 1;
constexpr std::uint64_t steps_per_seed = 200;  // bounds the history that a failure prints
constexpr std::uint64_t max_extra_steps = 2000;

std::uint64_t read_environment_number(const char* name, std::uint64_t default_value) {
  const char* text = std::getenv(name);
  return text == nullptr ? default_value : std::stoull(text);
}

/// Disables the server's log while it exists, since every injected fault would add lines.
class ServerLogSuppressor {
 public:
  ServerLogSuppressor() { spdlog::set_level(spdlog::level::off); }
  ~ServerLogSuppressor() { spdlog::set_level(previous_level_); }

 private:
  spdlog::level::level_enum previous_level_ = spdlog::get_level();
};

void run_simulation_step(Simulation& simulation, std::uint64_t seed) {
  simulation.plan_step();
  const std::size_t planned_length = simulation.get_history().size();
  // Before the step, so that it is printed after a crash too.
  INFO("POND_SIMULATION_SEED=" << seed << '\n' << simulation.get_history());
  try {
    simulation.run_step();
  } catch (const std::exception& error) {
    FAIL(simulation.get_history().substr(planned_length) << error.what());
  }
}

void run_simulation(bool uses_redis) {
  const ServerLogSuppressor suppressor;
  const std::uint64_t min_steps =
      read_environment_number("POND_SIMULATION_STEPS", default_simulation_steps) / 2;
  std::uint64_t seed = read_environment_number("POND_SIMULATION_SEED", default_simulation_seed);
  EventCounts event_counts;
  std::uint64_t step_count = 0;
  const auto is_finished = [&] {
    return step_count >= min_steps + max_extra_steps ||
           (step_count >= min_steps && list_missing_events(event_counts).empty());
  };
  for (; !is_finished(); ++seed) {
    const auto redis_server = uses_redis ? std::make_unique<RedisServer>() : nullptr;
    Simulation simulation(seed, redis_server ? std::optional(redis_server->get_url()) : std::nullopt,
                          event_counts);
    do {
      run_simulation_step(simulation, seed);
    } while (++step_count % steps_per_seed != 0 && !is_finished());
  }
  const std::vector<std::string> missing_events = list_missing_events(event_counts);
  CAPTURE(step_count, missing_events);
  CHECK(missing_events.empty());
}

}  // namespace

TEST_CASE("no store fault breaks an invariant, with rooms in files", "[simulation]") {
  run_simulation(false);
}

TEST_CASE("no store fault breaks an invariant, with rooms in Redis", "[simulation]") {
  run_simulation(true);
}

}  // namespace pond::testing
