#pragma once

#include <string>

#include <boost/beast/http/message.hpp>
#include <boost/beast/http/string_body.hpp>

#include "net/connection.hpp"
#include "net/websocket.hpp"

namespace pond::net {

using UpgradeRequest = boost::beast::http::request<boost::beast::http::string_body>;

/// Responds to `handshake`, and then runs the WebSocket. Call it on the thread of `registry`.
void start_websocket_session(ConnectionRegistry& registry, TcpSocket socket, ConnectionPermits permits,
                             const UpgradeRequest& handshake, std::string subprotocol,
                             WebSocketHandlerFactory make_handler);

}  // namespace pond::net
