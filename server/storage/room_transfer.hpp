#pragma once

#include "storage/room_store.hpp"

namespace pond {

/// The source or destination of a transfer. Calls block and throw a `RequestError`.
class TransferEndpoint {
 public:
  explicit TransferEndpoint(RoomStore& store) : store_(store) {}
  virtual ~TransferEndpoint() = default;

  RoomStore& get_store() const { return store_; }

  /// Prevents servers from using the room until `release`. A store with an exclusive lock needs neither.
  virtual void acquire(const std::string& /*room*/) {}
  virtual void release(const std::string& /*room*/) {}

 private:
  RoomStore& store_;
};

enum class TransferMode { move, copy };

/// Copies a room, reads the copy back, and for a move deletes the original. Returns the log's length in
/// bytes. After any failure the room is complete in at least one store, and another call finishes the
/// transfer.
std::uint64_t transfer_room(const std::string& room, TransferEndpoint& from, TransferEndpoint& to,
                            TransferMode mode);

/// Gives a deleted name a tombstone in `to`, unless a room there has that name.
void copy_tombstone(const std::string& room, TransferEndpoint& to);

}  // namespace pond
