#pragma once

#include <variant>

#include "async/coroutine.hpp"
#include "cluster/peer_channel.hpp"
#include "net/hijacked_connection.hpp"
#include "protocol/join_request.hpp"
#include "redis/cluster_registry.hpp"

namespace pond::cluster {

using PeerChannelPtr = std::shared_ptr<PeerChannel>;

/// The caller wants to relay a room. `create_options` allows the callee to create it.
struct OpenRoomRequest {
  std::string room;
  std::optional<RoomCreateOptions> create_options;
  std::string client_id;  // of the relay's first member: see `Job`
};

/// The rest of the connection is the HTTP request of the client at `ip_address`.
struct ForwardHttpRequest {
  std::string ip_address;
};

/// The purpose of a connection between servers.
using PeerRequest = std::variant<OpenRoomRequest, ForwardHttpRequest>;

/// The callee's acceptance. Both fields are set only for an `OpenRoomRequest`.
struct PeerResponse {
  Size size;
  bool is_new = false;
};

/// An authenticated channel whose request was accepted.
struct PeerConnection {
  PeerChannelPtr channel;
  std::string server_name;
  PeerResponse response;
};

// The two sides prove that they know the cluster's secret, without sending it:
//   caller: GET /cluster?CHALLENGE
//   callee: its protocol version, its HMAC of that challenge, and its own challenge
//   caller: its HMAC of that challenge, and a `PeerRequest`
//   callee: a `PeerResponse` or an error
// Each function runs on the channel's thread.

/// The caller's side. Throws the callee's error, or `moving` if it is unreachable or fails authentication.
Awaitable<PeerConnection> connect_to_peer(net::ConnectionRegistry& connections, const redis::Peer& peer,
                                          const std::string& secret, const PeerRequest& request);

/// The callee's side. If the caller fails authentication, aborts the channel and returns nothing.
Awaitable<std::optional<PeerRequest>> receive_request(PeerChannel& channel, const std::string& challenge,
                                                      const std::string& own_name, const std::string& secret);

void send_response(PeerChannel& channel, const Result<PeerResponse>& response);

}  // namespace pond::cluster
