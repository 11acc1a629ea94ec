#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "client/websocket.hpp"
#include "codec/frame.hpp"
#include "protocol/json.hpp"

namespace pond::client {

/// The reason that a client failed to join or was disconnected.
struct ClientError {
  std::string message;
  std::string code;  // the server's, if it gave one: see proto/wire.md
};

/// The only error code that the client generates.
inline constexpr std::string_view invalid_frame_code = "damaged_frame";

/// Parses an `error` message. Throws a `RequestError` if it is malformed.
ClientError parse_error_message(const Json& error);

/// Returns the error in `body` if that is an `error` message, and otherwise `fallback`.
ClientError parse_error_or(std::string_view body, ClientError fallback);

/// Receives a `RoomClient`'s events on its thread. A callback may disconnect the client, but not destroy it.
class RoomListener {
 public:
  virtual ~RoomListener() = default;

  /// Called for each text message, starting with `hello`.
  virtual void on_message(std::string_view type, const Json& message) = 0;

  /// Called for each frame with a valid checksum. Decoding is optional; a `FrameError` fails the client. The
  /// frame can be acknowledged once this returns.
  virtual void on_frame(const codec::Frame& frame) = 0;

  /// Called when the client fails. No call follows.
  virtual void on_failure(const ClientError& error) = 0;
};

/// One connection to a room or a replay, using proto/wire.md. Use it only on its connector's thread, which
/// can run thousands of them.
class RoomClient final : private WebSocketListener {
 public:
  RoomClient(Connector& connector, const ServerUrl& url, RoomListener& listener);
  ~RoomClient() override { disconnect(); }
  RoomClient(const RoomClient&) = delete;
  RoomClient& operator=(const RoomClient&) = delete;

  /// Queues a text message.
  void send(std::string message) { socket_->send(std::move(message)); }

  /// Pauses or resumes reading, to simulate a slow or frozen device.
  void set_reading_paused(bool is_paused) { socket_->set_reading_paused(is_paused); }

  /// Closes the connection. The listener gets no more calls.
  void disconnect();

  /// Returns the total size of received binary messages, without WebSocket framing.
  std::uint64_t get_frame_bytes() const { return frame_bytes_; }

 private:
  void on_text(std::string_view text) override;
  void on_binary(std::span<const std::uint8_t> message) override;
  void on_end(const CloseInfo& close_info) override;
  void send_ack();
  void fail(const ClientError& error);

  EventLoop& loop_;
  RoomListener* listener_;  // null after a disconnect or failure
  Timer hello_timer_;
  Timer ack_timer_;
  bool has_joined_ = false;
  std::optional<ClientError> last_error_;  // set if the last message was an error, which explains a close
  std::uint64_t binary_message_count_ = 0;
  std::uint64_t frame_bytes_ = 0;
  std::shared_ptr<WebSocket> socket_;
};

}  // namespace pond::client
