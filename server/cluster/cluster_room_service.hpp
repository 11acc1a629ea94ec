#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "cluster/handshake.hpp"
#include "cluster/lease_manager.hpp"
#include "cluster/remote_monitor.hpp"
#include "room/room_service.hpp"

namespace pond::cluster {

class Relay;
struct OwnerConnection;

/// The rooms of all servers that share a Redis: see docs/cluster.md. A socket reaches its room through a
/// `Relay`, and an HTTP request is forwarded to the server that holds the room's lease. Thread-safe.
class ClusterRoomService final : public RoomService {
 public:
  /// `connections` has one registry for each event loop that requests arrive on.
  ClusterRoomService(redis::RedisStore& store, RoomManager& rooms, ReplayRegistry& replays,
                     const std::vector<net::ConnectionRegistry*>& connections, RoomLimits limits);

  Awaitable<JoinResult> join_room(const Requester& requester, const std::string& name,
                                  const std::optional<RoomCreateOptions>& create_options) override;
  Awaitable<RequestForwarder> locate_room(const Requester& requester, const std::string& name,
                                          bool may_create) override;
  Awaitable<RequestForwarder> locate_replay(const Requester& requester, const std::string& id) override;
  Awaitable<> create_room(const Requester& requester, const std::string& name, const RoomMetadata& metadata,
                          const InitialLog& log, bool may_be_duplicate) override;
  Awaitable<std::optional<RoomSummary>> find_room(const std::string& name) override;
  Awaitable<RoomPage> list_public_rooms(std::size_t offset, std::size_t limit) override;
  void accept_peer(net::HttpExchange& exchange, std::string_view challenge) override;

  /// Reviews leases and polls Redis. Call it four times a second, from one thread.
  void run_maintenance();

  /// Closes every room and acquires no more, for shutdown.
  void release_all_rooms() { leases_.release_all_rooms(); }

 private:
  /// Finds the server to connect to; empty if there is none.
  using PeerLocator = std::function<void(ResultCallback<std::optional<redis::Peer>>)>;

  PeerLocator make_owner_locator(const std::string& room, bool may_create);
  Awaitable<std::optional<PeerConnection>> connect_with_retry(AsioEventLoop& loop, const PeerLocator& locate,
                                                              const PeerRequest& request);
  Awaitable<RequestForwarder> open_tunnel(const Requester& requester, const PeerLocator& locate);

  std::shared_ptr<Relay> get_or_create_relay(const Requester& requester, const std::string& room);
  Awaitable<> connect_relay(AsioEventLoop& loop, OpenRoomRequest request,
                            ResultCallback<OwnerConnection> callback);

  Awaitable<> serve_peer(PeerChannelPtr channel, std::string challenge);
  Awaitable<> serve_relay(const PeerChannelPtr& channel, const OpenRoomRequest& request);

  const redis::ServerRegistration& registration_;
  redis::ClusterRegistry registry_;
  RoomManager& rooms_;
  ReplayRegistry& replays_;
  std::map<const EventLoop*, net::ConnectionRegistry*> connections_by_loop_;
  LeaseManager leases_;
  RemoteMonitor monitor_;

  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<Relay>> relays_;
};

}  // namespace pond::cluster
