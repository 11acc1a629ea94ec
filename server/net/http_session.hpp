#pragma once

#include "net/connection.hpp"

namespace pond::net {

/// Serves requests on `socket`, one at a time. Call it on the thread of `registry`.
void start_http_session(ConnectionRegistry& registry, TcpSocket socket, ConnectionPermits permits);

}  // namespace pond::net
