#include "storage/checkpoint_store.hpp"

#include "storage/checkpoint.hpp"

namespace pond {

void CheckpointStore::save(const std::string& room, const PondState& state, LogPosition after_hash_line,
                           const std::string& client_id) {
  write_entry(room, {state.next_tick, encode_checkpoint(state, after_hash_line)}, client_id);
}

std::optional<Checkpoint> CheckpointStore::find(const std::string& room, const PondConfig& config,
                                                const ByteSource& log, Tick after, Tick until) {
  for (Tick max_tick = until; max_tick > after;) {
    const auto entry = read_entry(room, after, max_tick);
    if (!entry) break;
    auto checkpoint = decode_checkpoint(entry->bytes, config, log);
    if (checkpoint && checkpoint->state.next_tick >= entry->position &&
        checkpoint->state.next_tick <= until) {
      return checkpoint;
    }
    max_tick = entry->position - 1;
  }
  return std::nullopt;
}

LogSnapshot CheckpointStore::make_snapshot(const std::string& room, const ByteSource& log,
                                           std::uint64_t length) {
  const auto find_checkpoint = [this, room, log](Tick after, Tick until) {
    return find(room, LogReader(log, room).get_config(), log, after, until);
  };
  return {log, length, find_checkpoint, 0, {length, 0}, this, room};
}

}  // namespace pond
