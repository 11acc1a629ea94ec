#pragma once

#include "async/coroutine.hpp"
#include "room/room_manager.hpp"

namespace pond::net {
class HttpExchange;
}

namespace pond {

/// The operations on rooms that differ between one server and a cluster. Thread-safe. Each coroutine throws a
/// `RequestError`, and its arguments must outlive it.
class RoomService {
 public:
  /// Passes a request's connection to the server that must handle it. Null if that is this server.
  using RequestForwarder = std::function<void(net::HttpExchange&)>;

  /// Who is asking for a room or a replay, and on which event loop.
  struct Requester {
    AsioEventLoop& loop;
    std::string ip_address;
    Credentials credentials;
    std::string client_id;  // see `Job`
  };

  virtual ~RoomService() = default;

  /// Opens a room for a socket that may view it. With `create_options` and no key, creates a missing room.
  virtual Awaitable<JoinResult> join_room(const Requester& requester, const std::string& name,
                                          const std::optional<RoomCreateOptions>& create_options) = 0;

  /// After a null result, `RoomManager` has the room if it exists, and with `may_create` can create it.
  virtual Awaitable<RequestForwarder> locate_room(const Requester& requester, const std::string& name,
                                                  bool may_create) = 0;

  /// After a null result, `ReplayRegistry` has the replay if it exists, under its room's current metadata.
  virtual Awaitable<RequestForwarder> locate_replay(const Requester& requester, const std::string& id) = 0;

  /// Creates a room that has an owner. Throws `conflict` if the name is taken. With `may_be_duplicate`, it
  /// first waits up to 2 s for another server that may be storing the same room.
  virtual Awaitable<> create_room(const Requester& requester, const std::string& name,
                                  const RoomMetadata& metadata, const InitialLog& log,
                                  bool may_be_duplicate) = 0;

  /// Reads a room without loading it. Empty if it does not exist or is damaged.
  virtual Awaitable<std::optional<RoomSummary>> find_room(const std::string& name) = 0;

  virtual Awaitable<RoomPage> list_public_rooms(std::size_t offset, std::size_t limit) = 0;

  /// Takes a connection on which another server sent `challenge`, or throws if there is no cluster.
  virtual void accept_peer(net::HttpExchange& exchange, std::string_view challenge) = 0;
};

}  // namespace pond
