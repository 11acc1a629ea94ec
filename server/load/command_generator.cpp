#include "load/command_generator.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "protocol/client_message.hpp"
#include "protocol/commands.hpp"

namespace pond::load {
namespace {

constexpr std::size_t max_recorded_commands = 2'000'000;
constexpr Tick max_recorded_tick = 365 * 24 * 3600 * ticks_per_second;

class RandomCommandGenerator {
 public:
  RandomCommandGenerator(PlayerProfile player_profile, double commands_per_second, Size pond,
                         std::uint64_t seed)
      : profile_(player_profile),
        rate_(commands_per_second),
        pond_(pond),
        random_(create_random_engine(seed)) {}

  ScheduledCommand operator()() {
    const Duration offset =
        to_duration((static_cast<double>(command_count_++) + generate_fraction(random_)) / rate_);
    if (remaining_stroke_count_ == 0) begin_gesture();
    --remaining_stroke_count_;
    const Point from = pointer_;
    if (gesture_ != Gesture::tap) move_pointer();
    const Stroke stroke{from, pointer_};
    if (gesture_ == Gesture::tap) return {offset, command::Splash{stroke}};
    if (gesture_ == Gesture::drag) return {offset, command::Splash{stroke, 0.05}};
    // The eraser is wider, so that islands do not fill the pond in a long run.
    const bool erases = gesture_ == Gesture::erase;
    return {offset, command::Island{stroke, erases ? 24 : 2, erases}};
  }

 private:
  enum class Gesture { tap, drag, draw, erase };

  int generate_index(int limit) { return static_cast<int>(generate_fraction(random_) * limit); }

  void begin_gesture() {
    const int roll = generate_index(100);
    const Gesture random_gesture = roll < 78   ? Gesture::tap
                                   : roll < 98 ? Gesture::drag
                                   : roll < 99 ? Gesture::draw
                                               : Gesture::erase;
    gesture_ = profile_ == PlayerProfile::tap    ? Gesture::tap
               : profile_ == PlayerProfile::drag ? Gesture::drag
                                                 : random_gesture;
    remaining_stroke_count_ = gesture_ == Gesture::tap ? 1 : 4 + generate_index(12);
    pointer_ = {generate_index(pond_.width), generate_index(pond_.height)};
    velocity_ = {generate_index(17) - 8, generate_index(17) - 8};
  }

  void move_pointer() {
    velocity_ = {velocity_.x + generate_index(5) - 2, velocity_.y + generate_index(5) - 2};
    pointer_ = {std::clamp(pointer_.x + velocity_.x, 0, pond_.width - 1),
                std::clamp(pointer_.y + velocity_.y, 0, pond_.height - 1)};
  }

  PlayerProfile profile_;
  double rate_;
  Size pond_;
  std::minstd_rand random_;
  std::uint64_t command_count_ = 0;
  Gesture gesture_ = Gesture::tap;
  int remaining_stroke_count_ = 0;
  Point pointer_;
  Point velocity_;  // cells per command
};

Duration convert_tick_to_duration(Tick tick) {
  return to_duration(static_cast<double>(tick) / ticks_per_second);
}

}  // namespace

CommandGenerator create_random_generator(PlayerProfile player_profile, double commands_per_second, Size pond,
                                         std::uint64_t seed) {
  return RandomCommandGenerator(player_profile, commands_per_second, pond, seed);
}

RecordedCommands::RecordedCommands(LogReader reader) : config(reader.get_config()) {
  const auto reject = [&](const std::string& reason) {
    throw RequestError(ErrorCode::bad_log,
                       fmt::format("{}:{}: {}", reader.get_name(), reader.get_last_position().line, reason));
  };
  while (const auto line = reader.read_line()) {
    if (line->tick > max_recorded_tick) {
      reject(
          fmt::format("tick is {}, maximum for a load test is {} (one year)", line->tick, max_recorded_tick));
    }
    length = convert_tick_to_duration(std::max(line->tick + 1, ticks_per_second));
    const auto* command = std::get_if<Command>(&line->entry);
    if (command == nullptr) continue;
    if (std::holds_alternative<command::Mask>(*command) &&
        format_command(*command, -1).size() > max_message_bytes) {
      reject(
          fmt::format("the mask command exceeds the WebSocket message limit of {} bytes", max_message_bytes));
    }
    if (commands.size() == max_recorded_commands) {
      reject(fmt::format("the log exceeds the load test limit of {} commands", max_recorded_commands));
    }
    commands.push_back({convert_tick_to_duration(line->tick), *command});
  }
  if (commands.empty()) reject("the log has no commands");
}

CommandGenerator create_recorded_generator(std::shared_ptr<const RecordedCommands> recording,
                                           std::size_t player_index, std::size_t player_count) {
  return [recording = std::move(recording), next = player_index, player_count]() mutable {
    const std::size_t command_index = std::exchange(next, next + player_count);
    ScheduledCommand scheduled = recording->commands[command_index % recording->commands.size()];
    scheduled.offset +=
        static_cast<Duration::rep>(command_index / recording->commands.size()) * recording->length;
    return scheduled;
  };
}

std::string format_command(const Command& command, std::uint64_t id) {
  Json message;
  write_command(command, message);
  message["id"] = id;
  return to_text(message);
}

}  // namespace pond::load
