#include "codec/encoder_mode.hpp"

#include "support/catch.hpp"

namespace pond::testing {
namespace {

TEST_CASE("select_mode restarts the stream and updates the closed-loop hold", "[codec]") {
  constexpr Tick now = 100;
  constexpr Tick renewed = now + codec::closed_loop_hold_ticks;
  struct Row {
    const char* name;
    codec::ModeInputs inputs;
    codec::ModeSelection expected;
  };
  const std::vector<Row> rows = {
      {"stable", {.has_diverged_decoders = true}, {false}},
      {"look changed", {.look_changed = true}, {true}},
      {"look changed while still", {.look_changed = true, .pond_is_still = true}, {true}},
      {"look changed while unstable",
       {.look_changed = true, .is_unstable = true, .closed_loop_until_tick = 50},
       {true, 50}},
      {"still, hold expired", {.pond_is_still = true, .closed_loop_until_tick = 50}, {false, 50}},
      {"unstable, exact decoders", {.is_unstable = true}, {false, renewed}},
      {"unstable, diverged decoders", {.is_unstable = true, .has_diverged_decoders = true}, {true, renewed}},
      {"unstable, still decoders",
       {.is_unstable = true, .decoders_are_still = true, .has_diverged_decoders = true},
       {false, renewed}},
      {"unstable during a hold", {.is_unstable = true, .closed_loop_until_tick = now + 1}, {false, renewed}},
      {"last tick of a hold", {.closed_loop_until_tick = now + 1}, {false, now + 1}},
      {"hold expired", {.closed_loop_until_tick = now}, {true}},
      {"hold expired, still decoders", {.decoders_are_still = true, .closed_loop_until_tick = now}, {false}},
      {"hold expired, unpredictable cells",
       {.has_unpredictable_cells = true, .closed_loop_until_tick = now},
       {false}},
  };
  for (Row row : rows) {
    INFO(row.name);
    row.inputs.next_tick = now;
    const codec::ModeSelection selection = codec::select_mode(row.inputs);
    CHECK(selection.restart == row.expected.restart);
    CHECK(selection.closed_loop_until_tick == row.expected.closed_loop_until_tick);
  }
}

}  // namespace
}  // namespace pond::testing
