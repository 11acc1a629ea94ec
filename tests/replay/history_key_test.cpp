#include "replay/history_key.hpp"

#include "support/catch.hpp"

namespace pond::testing {

TEST_CASE("a history key uses no checkpoint that was written after it, even one of an earlier tick",
          "[replay]") {
  LogSnapshot log{make_text_source(std::string(1000, '\n')), 1000};
  log.extent = {1000, 900};
  log.find_checkpoint = [](Tick /*after*/, Tick until) {
    const bool is_later = until >= 700;
    Checkpoint checkpoint{PondState(PondConfig{{16, 16}}), {is_later ? 800U : 100U}};
    checkpoint.state.next_tick = is_later ? 700 : 50;
    return std::optional(checkpoint);
  };
  CHECK(truncate_history(log, {200, 960}).find_checkpoint(0, 960)->state.next_tick == 50);
}

}  // namespace pond::testing
