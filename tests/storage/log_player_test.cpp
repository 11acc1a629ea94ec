#include <fmt/format.h>

#include "protocol/error_helpers.hpp"
#include "storage/logs.hpp"
#include "support/catch.hpp"

namespace pond::testing {

TEST_CASE("a recorded scene plays to the same state hash, and its hashes verify", "[storage]") {
  const RecordedScene recorded(make_random_scene({50, 40}, GENERATE(1, 2, 3), 600), 100);
  const LogPlayer player = play_to_end(recorded.text + format_log_line({599, EndEntry{}}), {.verify = true});
  CHECK(player.get_checked_hash_count() == 6);
  CHECK(player.get_pond().get_last_tick() == 599);
  CHECK(compute_hash(player.get_pond().get_state()) == recorded.hashes.back());
}

TEST_CASE("verifying names the first tick that differs", "[storage]") {
  const RecordedScene recorded(make_rain_scene({40, 30}, 20, 0.98, 400), 100);
  std::string text = recorded.text;
  text.insert(recorded.checkpoints[1].position.offset,
              format_log_line({250, command::Splash{{{9, 9}, {9, 9}}}}));
  const std::string message = capture_error([&] { play_to_end(text, {.verify = true}); });
  CHECK(message.starts_with(fmt::format("bad_log: test.jsonl:{}: tick 299 differs: the log has hash {} but",
                                        recorded.checkpoints[2].position.line,
                                        format_hash(recorded.hashes[299]))));
  CHECK(message.ends_with("; tick 199 still matched"));
  CHECK(capture_error([&] { play_to_end(text); }) == "accepted");
}

TEST_CASE("without an end line, play stops when the water is still or after ten seconds", "[storage]") {
  const auto get_final_pond = [](const std::string& lines) {
    return play_to_end(small_header + lines).get_pond();
  };
  const std::string splash = format_log_line({50, command::Splash{{{9, 9}, {9, 9}}}});
  CHECK(get_final_pond("").get_last_tick() == 0);
  CHECK(get_final_pond(format_log_line({50, command::Reset{}})).get_last_tick() == 50);
  CHECK(get_final_pond(format_log_line({0, command::Damping{0.999}}) + splash).get_last_tick() == 650);
  CHECK(get_final_pond(format_log_line({7, command::Rain{.on = true, .rate = 0.1}})).get_last_tick() == 607);
  CHECK(get_final_pond(splash + format_log_line({60, command::Pause{true}})).get_last_tick() == 660);

  const Pond settled = get_final_pond(format_log_line({0, command::Damping{0.9}}) + splash);
  CHECK(settled.is_still());
  CHECK(settled.get_last_tick() > 50);
  CHECK(settled.get_last_tick() < 300);
}

TEST_CASE("idle ticks cost nothing, however many", "[storage]") {
  constexpr Tick max_tick = Tick{1} << 48;
  const Command first = GENERATE(Command{command::Reset{}}, Command{command::Pause{true}});
  const LogPlayer player =
      play_to_end(small_header + format_log_line({0, command::Splash{{{9, 9}, {9, 9}}}}) +
                      format_log_line({1, first}) + format_log_line({max_tick, EndEntry{}}),
                  {.work_limit = 100'000});
  CHECK(player.get_pond().get_last_tick() == max_tick);
}

TEST_CASE("the work limit stops rain, even where no drop finds water", "[storage]") {
  const std::uint32_t water = GENERATE(0U, 32U * 24);
  const Command land = command::Mask{{0, 0, 32, 24}, {water, 32 * 24 - water}};
  const std::string text = small_header + format_log_line({0, land}) +
                           format_log_line({0, command::Rain{.on = true}}) +
                           format_log_line({100'000, EndEntry{}});
  CHECK(capture_error([&] {
          play_to_end(text, {.work_limit = 1'000'000});
        }).starts_with("too_large: test.jsonl: playing past tick"));
}

}  // namespace pond::testing
