#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "async/event_loop.hpp"
#include "base/shared_buffer.hpp"

/// The WebSocket interface for sessions. It hides Beast, which websocket_session.cpp uses.
namespace pond::net {

/// A longer message from a client closes its WebSocket.
inline constexpr std::size_t max_received_message_bytes = 64 << 10;

/// Status codes of a close frame: RFC 6455, section 7.4.
enum class CloseCode : std::uint16_t {
  going_away = 1001,
  binary_message = 1003,
  policy = 1008,
  try_again_later = 1013
};

/// The server's end of a WebSocket. Messages are sent in order. No method calls the handler synchronously.
/// Use it only on the socket's thread.
class WebSocket {
 public:
  virtual ~WebSocket() = default;

  /// Starts delivering messages. Until then the first is held, and no more are read.
  virtual void start_reading() = 0;

  virtual void send_text(const SharedText& text) = 0;

  /// Sends `first` and `second`, either of which may be null, as one message.
  virtual void send_binary(const SharedBytes& first, const SharedBytes& second) = 0;

  /// Whether part of the last binary message is still queued. If so, `on_binary_sent` follows.
  virtual bool is_sending_binary() const = 0;

  /// Loads the socket's state into the CPU cache before a send.
  virtual void prefetch() {}

  /// Sends a close frame after the queued messages.
  virtual void close(CloseCode code) = 0;
};

/// Receives a WebSocket's events on its thread. It is destroyed when the socket starts to close.
class WebSocketHandler {
 public:
  virtual ~WebSocketHandler() = default;

  virtual void on_text(std::string_view text) = 0;
  virtual void on_binary_sent() = 0;

  /// Called after each message with its `cost` in bytes. Returns how long reading must pause.
  virtual Duration charge_input_bytes(std::size_t cost) = 0;

  /// Whether commands are still unacknowledged. Shutdown waits briefly for them.
  virtual bool has_pending_acks() const { return false; }
};

/// Creates the handler after the handshake. It may instead close the socket and return null.
using WebSocketHandlerFactory = std::function<std::shared_ptr<WebSocketHandler>(WebSocket&)>;

}  // namespace pond::net
