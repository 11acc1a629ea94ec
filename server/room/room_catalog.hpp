#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "room/access_control.hpp"
#include "room/public_room_index.hpp"
#include "room/room_handle.hpp"
#include "storage/room_store.hpp"

namespace pond {

/// A snapshot of a room's configuration, metadata and usage.
struct RoomSummary {
  std::string name;
  PondConfig config;
  SharedMetadata metadata;
  std::size_t connections = 0;
  Duration tick_time{};  // moving average
};

/// One page of the public rooms, the busiest first.
struct RoomPage {
  std::size_t total = 0;
  std::vector<RoomSummary> rooms;
};

inline RequestError make_room_not_found_error(const std::string& name) {
  return {ErrorCode::not_found, "there is no room named " + name};
}

inline RequestError make_room_moving_error() {
  return {ErrorCode::moving, "the room is moving to another server; try again"};
}

/// The log that a new room starts with.
struct InitialLog {
  PondConfig config;
  std::function<std::string()> read_chunk;  // the lines after the header, in chunks, and then an empty string
  std::shared_ptr<const PondState> state;   // after the last line, for a checkpoint; may be null
  std::string client_id{};                  // of its creator: see `Job`
};

/// The index of all rooms and their metadata, kept consistent with the store. A room is open only while its
/// metadata is known. Thread-safe. The observer, result callbacks and the store's asynchronous calls never
/// run under the lock, so a store may call back inline.
class RoomCatalog {
 public:
  /// `is_transition_allowed` has the table of transitions.
  enum class RoomState {
    creating,   // closed: it may not exist
    unwritten,  // open: created by a visit, and discarded unless it gets a command
    stored,     // open
    updating,   // open, under the stricter of the old and the new metadata
    deleting,   // closed
    uncertain,  // closed: the store cannot be read back, which is retried
  };

  static bool is_writing(RoomState state) {
    return state == RoomState::creating || state == RoomState::updating || state == RoomState::deleting;
  }

  /// Whether the table of state transitions allows a room to change from `from` to `to`.
  static bool is_transition_allowed(RoomState from, RoomState to);

  /// Receives the catalog's events, on any thread.
  class Observer {
   public:
    /// Disconnects a stopped room's clients with the given error.
    using Disconnect = std::function<void(const RequestError&)>;

    virtual ~Observer() = default;

    /// The result of `describe` has changed. Read it again: calls for one room may overlap.
    virtual void on_room_changed(const std::string& name) = 0;

    /// Ends the room's writes to the store, and then calls `on_stopped`.
    virtual void stop_room(const std::string& name, std::function<void(Disconnect)> on_stopped) = 0;

    /// A write's callback has returned, so `has_pending_writes` may have become false.
    virtual void on_write_finished() = 0;
  };

  /// Edits a copy of the metadata, or throws if the caller may not make the change. It runs under the lock,
  /// possibly later and more than once.
  using MetadataEdit = std::function<void(RoomMetadata&)>;

  /// `loop` starts the store's calls and runs the retry timers.
  RoomCatalog(RoomStore& store, EventLoop& loop, Observer& observer, std::size_t max_rooms)
      : store_(store), loop_(loop), observer_(observer), max_rooms_(max_rooms) {}

  /// Adds a room that is in the store, or updates it unless a write is in progress.
  void register_stored_room(const StoredRoom& stored);

  /// Throws unless the room is open. `connections` and `tick_time` are 0.
  RoomSummary describe(const std::string& name);
  std::optional<RoomState> get_state(const std::string& name);
  bool contains(const std::string& name) { return get_state(name).has_value(); }
  RoomPage list_public_rooms(std::size_t offset, std::size_t limit);
  /// Sets the count by which `list_public_rooms` orders the room.
  void set_connection_count(const std::string& name, std::size_t count);
  std::size_t count_rooms();

  /// Whether a create, metadata change or removal has started and its callback has not yet returned.
  bool has_pending_writes() const { return pending_write_count_ > 0; }

  // For a room that a visit creates. It has no owner, and is not stored until its first command.
  void add_unwritten(const std::string& name, const PondConfig& config);
  void mark_written(const std::string& name);
  void erase_if_unwritten(const std::string& name);

  // Each throws errors that it detects synchronously, and otherwise calls `callback` when memory matches the
  // store or the room is closed. Changes to one room run in order.
  void create(const std::string& name, RoomMetadata metadata, InitialLog log, ResultCallback<> callback);
  void change_metadata(const std::string& name, MetadataEdit edit, ResultCallback<> callback);
  /// Without `check`, it removes even a room whose metadata cannot be read.
  void remove(const std::string& name, MetadataEdit check, ResultCallback<> callback);

  /// Completes a key rotation if `key_hash` belongs to one of its new keys: see `finish_key_rotation`.
  void record_key_use(const std::string& name, const std::string& key_hash);

  /// Restarts the room's retention time.
  void record_use(const std::string& name);
  /// Removes up to 200 rooms that have been unused for `retention`. `is_in_use` runs under the lock.
  void remove_expired(Duration retention, const std::function<bool(const std::string&)>& is_in_use);

  // For a shared store, which may contain rooms that this catalog does not.

  /// From now on, only reserved names can be given to new rooms.
  void enable_cluster_mode();
  /// Records that the store has no room named `name`, and that this server holds its lease.
  void reserve_name(const std::string& name);
  /// Closes a room so that another server can acquire it. With `may_erase`, also erases its entry unless a
  /// write is in progress. Returns whether it was erased.
  bool unregister_room(const std::string& name, bool may_erase);

 private:
  struct Change {
    MetadataEdit edit;                 // may be null for a removal
    std::optional<Tombstone> removal;  // empty for a metadata change
    ResultCallback<> callback;
  };

  struct Entry {
    RoomState state = RoomState::uncertain;  // changed only by `set_state`
    Result<PondConfig> config{};             // an error if the stored room is invalid
    SharedMetadata metadata{};               // null if it is unreadable
    TimePoint last_used{};                   // the key in `names_by_last_use_`
    std::string_view name{};                 // the key in `entries_`
    std::size_t connection_count = 0;
    bool is_unregistered = false;
    std::uint64_t read_back_id = 0;  // distinguishes the pending read from superseded ones
    std::vector<Change> queued_changes{};
  };

  /// One call that changes the store.
  struct Write {
    std::string name;
    std::function<void(ResultCallback<>)> start;
    SharedMetadata metadata;  // the room's metadata on success; null for a removal
    ResultCallback<> callback;
  };

  using ReadBack = Result<std::optional<StoredRoom>>;

  // The caller must hold the lock.
  Entry& find_entry(const std::string& name);
  void check_open(const std::string& name, const Entry& entry) const;
  void check_name_is_free(const std::string& name) const;
  void insert_entry(const std::string& name, Entry entry);
  /// Call it after changing `metadata` or `config` too, because it updates `public_rooms_`.
  void set_state(Entry& entry, RoomState state);
  void update_listing(const Entry& entry);
  void erase_entry(const std::string& name, const RequestError& reason);
  void apply_stored(Entry& entry, const StoredRoom& stored);
  void apply_read_back(const std::string& name, const ReadBack& stored, Duration retry_delay);
  void enqueue_change(const std::string& name, Entry& entry, Change change);
  void start_queued_change(const std::string& name, Entry& entry);
  void start_change(const std::string& name, Entry& entry, Change& change);
  void post_error(ResultCallback<> callback, const RequestError& error);

  // These acquire the lock.
  void run_write(const Write& write);
  void finish_write(const Write& write, const Result<>& result, const std::optional<ReadBack>& stored);
  void read_back(const std::string& name, const ResultCallback<std::optional<StoredRoom>>& callback);
  void retry_read_back(const std::string& name, std::uint64_t id, Duration delay);

  RoomStore& store_;
  EventLoop& loop_;
  Observer& observer_;
  std::size_t max_rooms_;
  std::atomic<int> pending_write_count_ = 0;

  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::multiset<std::string> lowercase_names_;  // of the entries
  std::set<std::pair<TimePoint, std::string_view>> names_by_last_use_;
  PublicRoomIndex public_rooms_;
  std::uint64_t last_read_back_id_ = 0;
  bool is_cluster_mode_ = false;
  std::set<std::string> reserved_names_;  // none of them has an entry
};

}  // namespace pond
