#include "load/bot_assignment.hpp"

#include "protocol/client_message.hpp"
#include "storage/logs.hpp"
#include "support/catch.hpp"

namespace pond::testing {

using namespace std::chrono_literals;

TEST_CASE("the random generator yields valid commands at its rate, deterministically per seed", "[load]") {
  const Size pond = GENERATE(Size{16, 16}, Size{480, 270});
  const auto generate_messages = [&](std::uint64_t seed) {
    load::CommandGenerator generator =
        load::create_random_generator(load::PlayerProfile::mixed, 20, pond, seed);
    std::string all;
    for (int i = 0; i < 1000; ++i) {
      const auto [offset, command] = generator();
      const std::string message = load::format_command(command, i);
      const auto actual = parse_client_message(message, pond).body;
      if (offset < i * 50ms || offset > (i + 1) * 50ms || !std::holds_alternative<Command>(actual)) {
        FAIL(message);
      }
      all += message;
    }
    return all;
  };
  const std::string messages = generate_messages(1);
  CHECK((messages == generate_messages(1) && messages != generate_messages(2)));
  for (const char* word : {"splash", "from", "island", "erase"}) {
    CHECK(messages.find(word) != std::string::npos);
  }
}

TEST_CASE("recorded commands are distributed round-robin over the players, and loop", "[load]") {
  const auto recording = std::make_shared<load::RecordedCommands>(make_log_reader(
      small_header + format_log_line({0, command::Reset{}}) + format_log_line({60, command::Clear{}}) +
      format_log_line({120, command::Pause{}}) + format_log_line({179, EndEntry{}})));
  load::CommandGenerator second_player = load::create_recorded_generator(recording, 1, 2);
  const std::vector<std::pair<Duration, Command>> expected = {
      {1s, command::Clear{}}, {3s, command::Reset{}}, {5s, command::Pause{}}, {7s, command::Clear{}}};
  for (const auto& [offset, command] : expected) {
    const load::ScheduledCommand next = second_player();
    CHECK((next.offset == offset && next.command == command));
  }
  CHECK_THROWS_WITH(load::RecordedCommands(make_log_reader(small_header)),
                    "test.jsonl:2: the log has no commands");
}

TEST_CASE("bot assignment matches the percentages, and puts a room's latency meters on one thread",
          "[load]") {
  load::LoadConfig config;
  config.room_count = 10;
  config.viewer_count = 100;
  config.player_count = 3;
  config.slow_percent = 10;
  config.stalled_percent = 2.5;
  config.reconnecting_percent = 20;
  config.ramp_seconds = 4;
  const load::BotAssignment assignment(config, std::vector<client::ServerUrl>(10), 3);

  std::map<load::ViewerProfile, int> profiles;
  std::map<const load::SharedRoomState*, std::set<std::size_t>> timing_threads;
  Duration last_join{};
  for (std::size_t thread = 0; thread < 3; ++thread) {
    CHECK(assignment.bot_configs[thread].size() > 300);
    for (const load::BotConfig& bot_config : assignment.bot_configs[thread]) {
      ++profiles[bot_config.profile];
      if (bot_config.generator || bot_config.is_latency_observer) {
        timing_threads[bot_config.room_state].insert(thread);
      }
      last_join = std::max(last_join, bot_config.join_delay);
    }
  }
  CHECK(profiles[load::ViewerProfile::slow] == 100);
  CHECK(profiles[load::ViewerProfile::stalled] == 25);
  CHECK(profiles[load::ViewerProfile::reconnecting] == 200);
  CHECK(assignment.healthy_bot_count == 905);
  CHECK(assignment.latency_observer_count == 80);
  CHECK(assignment.verifiers_by_room.size() == 4);
  CHECK((last_join > 3900ms && last_join < 4s));
  for (const auto& [room_state, threads] : timing_threads) CHECK(threads.size() == 1);
}

}  // namespace pond::testing
