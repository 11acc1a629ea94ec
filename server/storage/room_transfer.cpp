#include "storage/room_transfer.hpp"

#include "async/sync_wait.hpp"
#include "protocol/join_request.hpp"

namespace pond {
namespace {

constexpr std::size_t transfer_chunk_bytes = 1 << 20;

std::pair<std::shared_ptr<const PondState>, LogSnapshot> load_room(RoomStore& store,
                                                                   const std::string& room) {
  const auto opened = sync_wait<Result<RecoveredRoom>>([&](auto callback) {
                        store.open(room, std::make_shared<Job>(), callback);
                      }).get_or_throw();
  auto log =
      sync_wait<Result<LogSnapshot>>([&](auto callback) { store.read(room, callback); }).get_or_throw();
  store.close(room);
  return {opened.state, std::move(log)};
}

bool has_prefix(const LogSnapshot& log, const LogSnapshot& start) {
  for (std::uint64_t offset = 0; offset < start.length;) {
    const std::string expected = read_bytes_at(start.bytes, offset, transfer_chunk_bytes);
    std::string found;
    for (std::string more = "-"; found.size() < expected.size() && !more.empty(); found += more) {
      more = read_bytes_at(log.bytes, offset + found.size(), transfer_chunk_bytes);
    }
    if (expected.empty() || !found.starts_with(expected)) return false;
    offset += expected.size();
  }
  return true;
}

/// An RAII lock on a room name in an endpoint.
class NameLock {
 public:
  NameLock(TransferEndpoint& endpoint, std::string room) : endpoint_(endpoint), room_(std::move(room)) {
    endpoint_.acquire(room_);
  }
  ~NameLock() { endpoint_.release(room_); }
  NameLock(const NameLock&) = delete;
  NameLock& operator=(const NameLock&) = delete;

 private:
  TransferEndpoint& endpoint_;
  std::string room_;
};

std::optional<StoredRoom> describe_room(RoomStore& store, const std::string& room) {
  return sync_wait<Result<std::optional<StoredRoom>>>([&](auto callback) { store.describe(room, callback); })
      .get_or_throw();
}

void remove_room(RoomStore& store, const std::string& room) {
  const Tombstone tombstone = room == main_room_name ? Tombstone::none : Tombstone::keep;
  sync_wait<Result<>>([&](auto callback) { store.remove(room, tombstone, callback); }).get_or_throw();
}

void create_copy(const StoredRoom& room, const LogSnapshot& log,
                 const std::shared_ptr<const PondState>& state, RoomStore& to) {
  // A checkpoint is valid only after a hash line. With one, the copy loads as fast as the original.
  const bool has_run = state && state->next_tick > 0;
  const ByteSource log_with_hash = concatenate_bytes(
      log.bytes, log.length,
      has_run ? format_log_line({state->next_tick - 1, HashEntry{compute_hash(*state)}}) : "");
  const auto read_next = [log_with_hash, offset = std::uint64_t{0}]() mutable {
    std::string chunk = read_bytes_at(log_with_hash, offset, transfer_chunk_bytes);
    offset += chunk.size();
    return chunk;
  };
  sync_wait<Result<>>([&](auto callback) {
    to.create(room.name, {room.metadata, read_next, has_run ? state : nullptr}, callback);
  }).get_or_throw();
}

}  // namespace

std::uint64_t transfer_room(const std::string& room, TransferEndpoint& from, TransferEndpoint& to,
                            TransferMode mode) {
  const NameLock source_lock(from, room);
  const auto original = describe_room(from.get_store(), room);
  if (!original) throw RequestError(ErrorCode::not_found, "there is no such room");
  original->header.get_or_throw();  // otherwise its metadata may not have been read
  const auto [state, log] = load_room(from.get_store(), room);

  const NameLock destination_lock(to, room);
  const auto existing = describe_room(to.get_store(), room);
  if (!existing) create_copy(*original, log, state, to.get_store());

  // An interrupted transfer leaves a room that passes this check too.
  const auto copy = existing ? existing : describe_room(to.get_store(), room);
  if (!copy || copy->metadata != original->metadata ||
      !has_prefix(load_room(to.get_store(), room).second, log)) {
    if (existing) throw RequestError(ErrorCode::conflict, "the destination has a room of that name");
    remove_room(to.get_store(), room);
    throw RequestError(ErrorCode::not_stored, "verification failed: the copy differs from the source");
  }
  if (mode == TransferMode::move) remove_room(from.get_store(), room);
  return log.length;
}

void copy_tombstone(const std::string& room, TransferEndpoint& to) {
  const NameLock lock(to, room);
  if (!describe_room(to.get_store(), room)) remove_room(to.get_store(), room);
}

}  // namespace pond
