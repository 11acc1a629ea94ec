#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "async/event_loop.hpp"
#include "client/server_url.hpp"

namespace pond::client {

/// Appears in `CloseInfo::reason` if the local ephemeral ports are exhausted.
inline constexpr std::string_view port_exhaustion_message = "this machine has no free port to connect from";

/// The reason that a socket closed or failed to open.
struct CloseInfo {
  std::string reason;   // a sentence for the user
  int http_status = 0;  // if the handshake was declined
  std::string body{};   // of that HTTP response
  int close_code = 0;   // if the server sent a close frame
};

/// Called on the socket's loop, one message at a time. The next is not read until the call returns.
class WebSocketListener {
 public:
  virtual ~WebSocketListener() = default;
  virtual void on_text(std::string_view message) = 0;
  virtual void on_binary(std::span<const std::uint8_t> message) = 0;

  /// Called when the socket closes or fails to open. No call follows.
  virtual void on_end(const CloseInfo& close_info) = 0;
};

/// A client's WebSocket. Use it only on its loop's thread.
class WebSocket {
 public:
  virtual ~WebSocket() = default;

  /// Queues a text message, even before the socket is open. The socket closes if the queue exceeds 1 MiB.
  virtual void send(std::string message) = 0;

  /// While `is_paused` is true, the socket starts no new read.
  virtual void set_reading_paused(bool is_paused) = 0;

  /// Sends the queued messages and a close frame. The listener gets no more calls, and may be destroyed.
  virtual void close() = 0;
};

/// An event loop that can open WebSockets.
class Connector : public EventLoop {
 public:
  /// Starts connecting to `url`. `listener` must stay alive until `on_end` or `WebSocket::close` is called.
  virtual std::shared_ptr<WebSocket> connect(const ServerUrl& url, WebSocketListener& listener) = 0;
};

}  // namespace pond::client
