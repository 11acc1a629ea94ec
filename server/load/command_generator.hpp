#pragma once

#include <memory>
#include <random>
#include <vector>

#include "async/event_loop.hpp"
#include "storage/log_reader.hpp"

namespace pond::load {

/// A command and its send time.
struct ScheduledCommand {
  Duration offset{};  // from the player's first join
  Command command;
};

/// Yields one player's commands indefinitely. It is open-loop: responses do not affect the schedule.
using CommandGenerator = std::function<ScheduledCommand()>;

/// The gestures that a generated player makes.
enum class PlayerProfile {
  tap,    // splashes at random cells
  drag,   // connected splash strokes
  mixed,  // both, and in 2% of gestures an island is drawn or erased
};

/// Schedules each command at a random time in its interval of 1 / `commands_per_second`, to avoid
/// phase-locking with the ticks.
CommandGenerator create_random_generator(PlayerProfile player_profile, double commands_per_second, Size pond,
                                         std::uint64_t seed);

/// A log's commands, held in memory.
struct RecordedCommands {
  /// Throws `RequestError` if the log is invalid, or has a command too large for a WebSocket message.
  explicit RecordedCommands(LogReader reader);

  PondConfig config;
  std::vector<ScheduledCommand> commands;
  Duration length{};
};

/// Distributes the commands of `recording` round-robin over `player_count` players, and loops.
CommandGenerator create_recorded_generator(std::shared_ptr<const RecordedCommands> recording,
                                           std::size_t player_index, std::size_t player_count);

/// Serializes `command` as a WebSocket message with the request id `id`.
std::string format_command(const Command& command, std::uint64_t id);

/// Returns a value in [0, 1). Unlike the standard distributions, it is the same in every standard library.
inline double generate_fraction(std::minstd_rand& random) {
  return static_cast<double>(random()) / std::minstd_rand::modulus;
}

/// Mixes `seed`, so that consecutive seeds give uncorrelated sequences.
inline std::minstd_rand create_random_engine(std::uint64_t seed) {
  std::seed_seq mixed{seed, seed >> 32U};
  return std::minstd_rand(mixed);
}

inline Duration to_duration(double seconds) {
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds));
}

}  // namespace pond::load
