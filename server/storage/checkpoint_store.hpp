#pragma once

#include "storage/log_snapshot.hpp"

namespace pond {

/// A cache of what is derived from rooms' logs. An entry belongs to a series and has a position in it: a
/// room's checkpoints by next tick, and its timeline by log offset.
///
/// Each series counts against the client that first wrote to it. Over budget, the client with the most bytes
/// loses entries. Calls block and are thread-safe. Write errors are only logged, since a missing entry only
/// costs time.
class CheckpointStore {
 public:
  struct Entry {
    std::int64_t position = 0;
    std::string bytes;  // may be corrupt
  };

  /// A room's name is the name of its checkpoint series. With this suffix, it names the timeline series.
  static constexpr std::string_view timeline_suffix = "+timeline";

  virtual ~CheckpointStore() = default;

  /// May discard the entry. With an empty `client_id`, the series counts as a client of its own.
  virtual void write_entry(const std::string& series, const Entry& entry, const std::string& client_id) = 0;

  /// Returns the last entry whose position is in (`after`, `until`].
  virtual std::optional<Entry> read_entry(const std::string& series, std::int64_t after,
                                          std::int64_t until) = 0;

  /// Writes the checkpoint of a state that the preceding hash line identifies.
  void save(const std::string& room, const PondState& state, LogPosition after_hash_line,
            const std::string& client_id = {});

  /// Returns the latest valid checkpoint whose next tick is in (`after`, `until`].
  std::optional<Checkpoint> find(const std::string& room, const PondConfig& config, const ByteSource& log,
                                 Tick after, Tick until);

  /// Returns a snapshot of the first `length` bytes of `log` that uses this cache.
  LogSnapshot make_snapshot(const std::string& room, const ByteSource& log, std::uint64_t length);

 protected:
  static std::string get_room_name(const std::string& series) {
    return series.substr(0, series.find(timeline_suffix));
  }
};

}  // namespace pond
