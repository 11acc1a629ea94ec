#pragma once

#include <atomic>
#include <string>

#include "net/connection.hpp"

namespace pond::net {

/// A connection taken from its HTTP session after the request header was read.
struct HijackedConnection {
  ConnectionRegistry& registry;
  TcpSocket socket;
  ConnectionPermits permits;
  std::string received;  // that header, with keep-alive off, and the bytes read after it
};

/// The health of a tunnel's upstream server.
enum class UpstreamState {
  alive,
  suspect,  // a request fails unless its response has started
  dead,     // every tunnel to it closes
};

/// Written on any thread.
using SharedUpstreamState = std::shared_ptr<const std::atomic<UpstreamState>>;

/// Sends the client's request to `upstream`, then forwards bytes in both directions until either side closes
/// or `state` requires it. Call it on the thread of `client.registry`.
void start_tunnel(HijackedConnection client, TcpSocket upstream, SharedUpstreamState state);

}  // namespace pond::net
