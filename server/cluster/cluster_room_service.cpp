#include "cluster/cluster_room_service.hpp"

#include "cluster/relay.hpp"
#include "cluster/relay_session.hpp"
#include "net/http_session.hpp"

namespace pond::cluster {
namespace {

constexpr std::chrono::seconds owner_connect_timeout{5};  // a dead owner's lease expires within it
constexpr std::chrono::seconds duplicate_create_timeout{2};
constexpr std::chrono::milliseconds owner_retry_interval{100};

using OptionalPeer = std::optional<redis::Peer>;

}  // namespace

ClusterRoomService::ClusterRoomService(redis::RedisStore& store, RoomManager& rooms, ReplayRegistry& replays,
                                       const std::vector<net::ConnectionRegistry*>& connections,
                                       RoomLimits limits)
    : registration_(store.get_registration()),
      registry_(store),
      rooms_(rooms),
      replays_(replays),
      leases_(
          store, rooms, [&loop = connections.front()->loop] { return loop.now(); }, limits),
      monitor_(store, replays) {
  for (net::ConnectionRegistry* registry : connections) connections_by_loop_[&registry->loop] = registry;
}

Awaitable<JoinResult> ClusterRoomService::join_room(const Requester& requester, const std::string& name,
                                                    const std::optional<RoomCreateOptions>& create_options) {
  check_room_name(name);
  const auto relay = get_or_create_relay(requester, name);
  const auto options = requester.credentials.key.empty() ? create_options : std::nullopt;
  co_return co_await await_value<JoinResult>([&](auto callback) {
    relay->get_loop().post([relay, options, key_hash = hash_key(requester.credentials), callback] {
      relay->join_room(options, key_hash, callback);
    });
  });
}

Awaitable<RoomService::RequestForwarder> ClusterRoomService::locate_room(const Requester& requester,
                                                                         const std::string& name,
                                                                         bool may_create) {
  check_room_name(name);
  const PeerLocator locate = make_owner_locator(name, may_create);
  co_return co_await open_tunnel(requester, locate);
}

Awaitable<RoomService::RequestForwarder> ClusterRoomService::locate_replay(const Requester& requester,
                                                                           const std::string& id) {
  if (replays_.contains(id)) {
    // Another server may have changed who can view the room that this is a history of.
    const std::string room = replays_.get_origin(id).room;
    if (!room.empty()) co_await await_value([&](auto callback) { monitor_.refresh_history(room, callback); });
    co_return nullptr;
  }
  const std::string server = id.substr(0, redis::ServerRegistration::name_length);
  if (server == registration_.get_name()) co_return nullptr;
  const PeerLocator locate = [&](auto callback) { registry_.find_server(server, std::move(callback)); };
  co_return co_await open_tunnel(requester, locate);
}

Awaitable<> ClusterRoomService::create_room(const Requester& requester, const std::string& name,
                                            const RoomMetadata& metadata, const InitialLog& log,
                                            bool may_be_duplicate) {
  const OptionalPeer owner = co_await await_value<OptionalPeer>(
      [&](auto callback) { leases_.locate_owner(name, redis::ClaimPurpose::create, callback); });
  if (owner->name == registration_.get_name()) {
    co_await await_value([&](auto callback) { rooms_.get_catalog().create(name, metadata, log, callback); });
    co_return;
  }
  // That server may be storing a duplicate of this request, which the caller can only recognize afterwards.
  for (const TimePoint deadline = requester.loop.now() + duplicate_create_timeout;
       may_be_duplicate && requester.loop.now() < deadline;) {
    const auto stored = co_await find_room(name);
    if (stored) break;
    co_await sleep_for(requester.loop, owner_retry_interval);
  }
  throw make_name_conflict_error(name);
}

Awaitable<std::optional<RoomSummary>> ClusterRoomService::find_room(const std::string& name) {
  // Redis does not have a room that is still being created here. The catalog throws a temporary error for it.
  if (rooms_.get_catalog().get_state(name) == RoomCatalog::RoomState::creating) {
    co_return rooms_.describe(name);
  }
  const auto room = co_await await_result<std::optional<RoomSummary>>(
      [&](auto callback) { monitor_.fetch_room(name, callback); });
  if (!room && !is_temporary(room.get_error().get_code())) co_return std::nullopt;
  co_return room.get_or_throw();
}

Awaitable<RoomPage> ClusterRoomService::list_public_rooms(std::size_t offset, std::size_t limit) {
  const auto stored = co_await await_value<redis::PublicRooms>(
      [&](auto callback) { registry_.list_public(offset, limit, callback); });
  RoomPage page{stored.total, {}};
  for (const auto& entry : stored.page) {
    const auto summary = Result<RoomSummary>::try_invoke([&] { return summarize_room(entry.first); });
    if (summary) page.rooms.emplace_back(*summary).connections = entry.second;
  }
  co_return page;
}

void ClusterRoomService::accept_peer(net::HttpExchange& exchange, std::string_view challenge) {
  net::HijackedConnection caller = exchange.hijack();
  auto channel =
      PeerChannel::from_socket(caller.registry, std::move(caller.socket), std::move(caller.permits));
  spawn(caller.registry.loop, serve_peer(std::move(channel), std::string(challenge)));
}

void ClusterRoomService::run_maintenance() {
  leases_.release_stale_leases();
  monitor_.poll();
}

ClusterRoomService::PeerLocator ClusterRoomService::make_owner_locator(const std::string& room,
                                                                       bool may_create) {
  const auto purpose = may_create ? redis::ClaimPurpose::visit : redis::ClaimPurpose::open;
  return [this, room, purpose](auto callback) { leases_.locate_owner(room, purpose, std::move(callback)); };
}

/// Retries while the room is migrating. An HTTP request for this server itself needs no connection.
Awaitable<std::optional<PeerConnection>> ClusterRoomService::connect_with_retry(AsioEventLoop& loop,
                                                                                const PeerLocator& locate,
                                                                                const PeerRequest& request) {
  net::ConnectionRegistry& connections = *connections_by_loop_.at(&loop);
  const TimePoint deadline = loop.now() + owner_connect_timeout;
  while (true) {
    try {
      const OptionalPeer peer = co_await await_value<OptionalPeer>([&](auto callback) { locate(callback); });
      const bool is_local_request = peer && peer->name == registration_.get_name() &&
                                    std::holds_alternative<ForwardHttpRequest>(request);
      if (!peer || is_local_request) co_return std::nullopt;
      if (connections.is_stopping) throw make_shutdown_error();
      const std::string secret = registration_.get_secret();
      co_return co_await connect_to_peer(connections, *peer, secret, request);
    } catch (const RequestError& error) {
      if (error.get_code() != ErrorCode::moving || loop.now() >= deadline || connections.is_stopping) throw;
    }
    co_await sleep_for(loop, owner_retry_interval);
  }
}

Awaitable<RoomService::RequestForwarder> ClusterRoomService::open_tunnel(const Requester& requester,
                                                                         const PeerLocator& locate) {
  const PeerRequest request = ForwardHttpRequest{requester.ip_address};
  const auto peer = co_await connect_with_retry(requester.loop, locate, request);
  if (!peer) co_return nullptr;
  const RequestForwarder forward =
      [channel = peer->channel,
       state = monitor_.watch_server(peer->server_name)](net::HttpExchange& exchange) {
        const auto client = std::make_shared<net::HijackedConnection>(exchange.hijack());
        channel->release([client, state](auto& /*registry*/, net::TcpSocket socket, const auto& /*permits*/) {
          net::start_tunnel(std::move(*client), std::move(socket), state);
        });
      };
  co_return forward;
}

std::shared_ptr<Relay> ClusterRoomService::get_or_create_relay(const Requester& requester,
                                                               const std::string& room) {
  AsioEventLoop& loop = requester.loop;
  const std::lock_guard lock(mutex_);
  if (auto relay = relays_[room].lock(); relay && !relay->has_failed()) return relay;
  std::erase_if(relays_, [](const auto& entry) { return entry.second.expired(); });
  auto relay = std::make_shared<Relay>(
      loop, [this, &loop, room, client_id = requester.client_id](const auto& create_options, auto callback) {
        spawn(loop, connect_relay(loop, {room, create_options, client_id}, std::move(callback)));
      });
  relays_[room] = relay;
  return relay;
}

Awaitable<> ClusterRoomService::connect_relay(AsioEventLoop& loop, OpenRoomRequest request,
                                              ResultCallback<OwnerConnection> callback) {
  const PeerLocator locate = make_owner_locator(request.room, request.create_options.has_value());
  const PeerRequest peer_request = request;
  Result<OwnerConnection> result = make_room_not_found_error(request.room);
  try {
    const auto owner = co_await connect_with_retry(loop, locate, peer_request);
    if (owner) result = OwnerConnection{owner->channel, owner->response.size, owner->response.is_new};
  } catch (...) {
    result = get_current_error();
  }
  callback(result);
}

Awaitable<> ClusterRoomService::serve_peer(PeerChannelPtr channel, std::string challenge) {
  const std::string secret = registration_.get_secret();
  const auto request = co_await receive_request(*channel, challenge, registration_.get_name(), secret);
  if (!request) co_return;
  if (const auto* open_room = std::get_if<OpenRoomRequest>(&*request)) {
    co_return co_await serve_relay(channel, *open_room);
  }
  send_response(*channel, PeerResponse());
  channel->release([client = std::get<ForwardHttpRequest>(*request).ip_address](
                       auto& registry, net::TcpSocket socket, net::ConnectionPermits permits) {
    permits.forwarded_for = client;
    net::start_http_session(registry, std::move(socket), std::move(permits));
  });
}

Awaitable<> ClusterRoomService::serve_relay(const PeerChannelPtr& channel, const OpenRoomRequest& request) {
  const PeerLocator locate = make_owner_locator(request.room, request.create_options.has_value());
  const auto owner = co_await await_result<OptionalPeer>([&](auto callback) { locate(callback); });
  try {
    // Whatever keeps this server from the lease, the caller must locate the owner again.
    if (!owner || (*owner && (*owner)->name != registration_.get_name())) throw make_room_moving_error();
    if (!*owner) throw make_room_not_found_error(request.room);
    const bool is_new = !rooms_.get_catalog().contains(request.room);
    const RoomRef room = rooms_.open(request.room, Role::none, {}, request.create_options, request.client_id);
    send_response(*channel, PeerResponse{room->source->get_size(), is_new});
    start_relay_session(channel, rooms_, room);
  } catch (...) {
    const RequestError error = get_current_error();
    if (error.get_code() == ErrorCode::server_full) leases_.release_if_unused(request.room);
    send_response(*channel, error);
  }
}

}  // namespace pond::cluster
