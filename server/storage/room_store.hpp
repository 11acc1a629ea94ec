#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "async/event_loop.hpp"
#include "async/job.hpp"
#include "base/result.hpp"
#include "protocol/room_metadata.hpp"
#include "storage/log_player.hpp"
#include "storage/log_snapshot.hpp"

namespace pond {

/// Limits on the total size of a store's contents, in bytes.
struct StorageLimits {
  std::uint64_t log_bytes = 10'000'000'000;  // all rooms' logs together
  std::uint64_t checkpoint_bytes = 1'000'000'000;

  /// Returns the size at which commands are rejected. It is below `log_bytes`, so those already applied still
  /// fit.
  std::uint64_t get_rejection_threshold() const {
    return log_bytes - std::min<std::uint64_t>(log_bytes / 8, 1 << 20);
  }
};

inline RequestError make_log_limit_error() {
  return {ErrorCode::not_stored, "the server's recordings have reached their size limit"};
}

/// Commands are rejected while more than this is queued for writing.
inline constexpr std::uint64_t max_queued_log_bytes = 32 << 20;

/// Beyond this many tombstones, a store evicts the oldest.
inline constexpr std::size_t max_tombstones = 100'000;

/// Whether a removal leaves a tombstone: a marker that prevents a visit from creating the room again.
enum class Tombstone { none, keep };

inline RequestError make_name_conflict_error(const std::string& room) {
  return {ErrorCode::conflict, "the name " + room + " is taken"};
}

inline RequestError make_room_deleted_error(const std::string& room) {
  return {ErrorCode::not_found, "room " + room + " was deleted"};
}

/// A room's metadata and log header, read without loading the room.
struct StoredRoom {
  /// Returns the metadata, or the default if the log requires none. Throws if it is unreadable, missing, or
  /// belongs to another log, because access cannot then be decided.
  RoomMetadata parse_metadata() const;

  std::string name;
  Result<LogHeader> header;  // a temporary error means that `metadata` is unknown too
  std::optional<std::string> metadata;
  Duration idle_duration{};
  std::uint64_t log_bytes = 0;
};

/// The initial contents of a room.
struct NewStoredRoom {
  std::optional<std::string> metadata;
  std::function<std::string()> read_chunk;   // returns the log's text in chunks, and then an empty string
  std::shared_ptr<const PondState> state{};  // after the log's last line, for a checkpoint; may be null
  std::string client_id{};                   // of its creator: see `Job`
};

/// A room's state after the last line of its log.
struct RecoveredRoom {
  std::shared_ptr<PondState> state;  // null if it has no log
  WorkUnits work_since_checkpoint = 0;
  std::string room_id{};  // from the log's header
  std::uint64_t log_bytes = 0;
};

/// Stores each room's log and metadata.
///
/// Every call is thread-safe, and is non-blocking unless documented otherwise. Calls on one room's
/// log take effect in the order they were made. A caller has at most one of `create`, `save_metadata` and
/// `remove` in progress for a room. Such a write may have taken effect although it reports an error.
class RoomStore {
 public:
  virtual ~RoomStore() = default;

  /// Makes recoveries and creates, present and future, fail at once, so that shutdown does not wait for them.
  virtual void cancel_loads() {}

  /// Blocks until all writes are complete and flushed. Calls made afterwards do nothing.
  virtual void finish() = 0;

  // These return all rooms that have a log, and all deleted names. Both block.
  virtual std::vector<StoredRoom> list() = 0;
  virtual std::vector<std::string> list_tombstones() = 0;

  /// Returns whether `room` has a tombstone. A shared store returns false, and rejects the claim.
  virtual bool is_deleted(const std::string& room) const = 0;

  /// Returns the total size of all logs in bytes.
  virtual std::uint64_t get_log_bytes() const = 0;

  /// Returns the error that an append would get now, so that a command can be rejected before it is applied.
  virtual std::optional<RequestError> get_write_error() const = 0;

  /// Recovers the room's state. Required before `append`, `append_hash` and `read`, and again after a failed
  /// append. The checkpoints of the room count against the client of `job`.
  virtual void open(const std::string& room, JobPtr job, ResultCallback<RecoveredRoom> callback) = 0;

  /// Appends `lines` atomically. After a failure, later appends fail too, since they depend on the lost
  /// lines. The first append creates a room without metadata.
  virtual void append(const std::string& room, std::string lines, ResultCallback<> callback) = 0;

  /// Appends a hash line if there is space, and saves `checkpoint`, the state that it hashes, if not null.
  /// Calls `on_log_lost` if that failed in a way that needs another `open`.
  virtual void append_hash(const std::string& room, Tick tick, HashEntry hash,
                           std::shared_ptr<const PondState> checkpoint, Task on_log_lost) = 0;

  /// Returns a snapshot of the log, including all earlier appends.
  virtual void read(const std::string& room, ResultCallback<LogSnapshot> callback) = 0;

  /// Returns a snapshot of the log of a room that is not open. Its last line may be incomplete.
  virtual void peek(const std::string& room, ResultCallback<LogSnapshot> callback) = 0;

  /// Releases the resources of `open`.
  virtual void close(const std::string& room) = 0;

  /// Stores the whole room or nothing, and removes the name's tombstone. Never replaces a log.
  virtual void create(const std::string& room, NewStoredRoom contents, ResultCallback<> callback) = 0;

  /// Replaces the room's metadata atomically.
  virtual void save_metadata(const std::string& room, std::string metadata, ResultCallback<> callback) = 0;

  /// Deletes the room. The log goes before the metadata, so no failure leaves a private room accessible.
  virtual void remove(const std::string& room, Tombstone tombstone, ResultCallback<> callback) = 0;

  /// Reads a room back; empty if it has no log. No earlier write that failed takes effect afterwards.
  virtual void describe(const std::string& room, ResultCallback<std::optional<StoredRoom>> callback) = 0;
};

}  // namespace pond
