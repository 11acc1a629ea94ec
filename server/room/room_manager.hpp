#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "room/room.hpp"
#include "room/room_catalog.hpp"

namespace pond {

/// Upper limits on the rooms of one server.
struct RoomLimits {
  std::size_t loaded_rooms = 2000;
  std::size_t loaded_cells = 1 << 27;  // including tiles and other copies of a pond
  std::size_t stored_rooms = 100'000;
  std::optional<Duration> retention{};  // rooms unused for this long are deleted
};

/// Keeps its room loaded for as long as it is held.
using RoomRef = std::shared_ptr<Room>;

/// Orders rooms by descending connection count.
inline bool has_more_connections(const RoomSummary& a, const RoomSummary& b) {
  return a.connections > b.connections;
}

/// The current values of the quantities in `RoomLimits`.
struct RoomTotals {
  std::size_t loaded_rooms = 0;
  std::size_t stored_rooms = 0;
  std::size_t loaded_cells = 0;
};

/// Loads the catalog's rooms on demand, assigns them to threads, and unloads them when they are idle or
/// closed. Thread-safe. Methods throw `RequestError`. Its lock is acquired before the catalog's.
class RoomManager final : RoomCatalog::Observer {
 public:
  /// Receives a room's name and its metadata, which is null if the room is deleted or closed. Called under
  /// the lock.
  using MetadataListener = std::function<void(const std::string&, const SharedMetadata&)>;

  RoomManager(RoomExecutors executors, RoomStore& store, RoomLimits limits,
              MetadataListener on_metadata = nullptr);

  RoomCatalog& get_catalog() { return catalog_; }

  /// Checks `required_role`, then loads the room if necessary. With `create_options`, creates a missing room.
  /// Loading it counts against `client_id`.
  RoomRef open(const std::string& name, Role required_role, const Credentials& credentials,
               const std::optional<RoomCreateOptions>& create_options = {},
               const std::string& client_id = {});

  /// Returns the room if it is loaded, or null. This neither keeps it loaded nor counts as a use.
  std::shared_ptr<Room> find_loaded_room(const std::string& name);

  /// Counts memory other than rooms against `loaded_cells`, for as long as the result is held.
  Quota::Permit reserve_cells(std::size_t cell_count);

  /// Closes a room and leaves it in the store for another server. Closing is asynchronous, so call it until
  /// it returns true.
  bool unregister_room(const std::string& name);

  /// Whether the room is loaded, or a write to it is in progress.
  bool is_busy(const std::string& name);
  /// Returns nothing if the room is not loaded.
  std::optional<std::size_t> get_connection_count(const std::string& name);
  /// Returns the room's summary without loading it. Throws unless the room is open.
  RoomSummary describe(const std::string& name);
  std::vector<RoomSummary> list_loaded_rooms();
  RoomTotals get_totals();

  /// Unloads idle rooms and deletes expired ones. Call it every few seconds.
  void evict_idle_rooms();

  /// Unloads every room, including any that loads meanwhile, and calls `on_closed` once no room is closing
  /// and no catalog write is in progress. `on_closed` runs on any thread, possibly inside this call, and
  /// never under a lock. The loops and the store must run until then; the store may still have log writes to
  /// flush.
  void close_all(Task on_closed);

 private:
  struct LoadedRoom {
    std::shared_ptr<Room> room;
    PondConfig config;
    SharedMetadata metadata;  // the last value posted to the room
    std::size_t reference_count = 0;
    TimePoint last_used;
  };

  /// A name keeps its loop while it is closing, so that its last writes come before it reopens.
  struct PendingClose {
    EventLoop* loop = nullptr;
    int count = 0;
  };

  void on_room_changed(const std::string& name) override;
  void stop_room(const std::string& name, std::function<void(Disconnect)> on_stopped) override;
  void on_write_finished() override { continue_close_all(); }
  void update_connection_count(const std::string& name);
  void finish_closing(const std::string& name);
  void continue_close_all();

  TimePoint now() const { return executors_.loops.front()->now(); }

  // The caller must hold the lock.
  std::size_t count_loaded_cells() const;
  RoomSummary add_usage(RoomSummary summary) const;
  void evict_until_fits(std::size_t room_count, std::size_t cell_count);
  EventLoop& choose_loop(const std::string& name, Size size);
  void load_room(const RoomSummary& summary, const RoomCreateOptions& create_options,
                 const std::string& client_id);
  void unload_room(const std::string& name, const RequestError& reason);
  void unload_room_with(const std::string& name, std::function<void(const std::shared_ptr<Room>&)> close);
  RoomRef acquire_reference(LoadedRoom& loaded);

  RoomExecutors executors_;
  RoomStore& store_;
  RoomLimits limits_;
  MetadataListener on_metadata_;
  RoomCatalog catalog_;

  std::mutex mutex_;
  std::map<std::string, LoadedRoom> loaded_;
  std::map<std::string, PendingClose> closing_;
  std::map<const EventLoop*, std::size_t> loaded_cells_;
  Quota reserved_cells_{std::numeric_limits<std::size_t>::max()};
  std::vector<Task> close_all_callbacks_;
};

}  // namespace pond
