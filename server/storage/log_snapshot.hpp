#pragma once

#include "storage/log_player.hpp"

namespace pond {

class CheckpointStore;

/// The length of a room's log at one moment.
struct LogExtent {
  std::uint64_t stored_bytes = 0;  // without the hash and end lines that close a download
  Tick last_tick = 0;              // only for a live room
};

/// An immutable view of a log.
struct LogSnapshot {
  ByteSource bytes;
  std::uint64_t length = 0;

  /// Returns the latest checkpoint whose next tick is in (`after`, `until`]. May block.
  std::function<std::optional<Checkpoint>(Tick after, Tick until)> find_checkpoint = [](Tick, Tick) {
    return std::nullopt;
  };

  std::size_t bytes_in_memory = 0;

  // Only for a stored room's log.
  LogExtent extent{};
  CheckpointStore* checkpoints = nullptr;
  std::string room{};
};

}  // namespace pond
