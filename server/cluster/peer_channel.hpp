#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "net/connection.hpp"
#include "protocol/json.hpp"

namespace pond::cluster {

/// A connection between two servers. Each message is a JSON head and optional bytes. It closes after 2 s
/// without input. It belongs to its event loop's thread, and that thread's `ConnectionRegistry` owns it.
class PeerChannel final : public net::Connection {
 public:
  /// An exception from the handler aborts the channel.
  using MessageHandler = std::function<void(const Json& head, std::span<const std::uint8_t> bytes)>;

  /// Wraps an accepted socket.
  static std::shared_ptr<PeerChannel> from_socket(net::ConnectionRegistry& registry, net::TcpSocket socket,
                                                  net::ConnectionPermits permits);

  /// Connects to `address`, HOST:PORT, and sends `preamble` unframed before any message.
  static std::shared_ptr<PeerChannel> connect(net::ConnectionRegistry& registry, const std::string& address,
                                              std::string preamble);

  /// Reads one handshake message of up to 1 KiB, within 1 s. The peer must then wait for a response.
  void read_handshake_message(MessageHandler on_message, Task on_lost);

  /// Reads every message from now on. `on_lost` is posted when the channel closes.
  void listen(MessageHandler on_message, Task on_lost);

  /// Queues a message. Past 64 MiB of queued bytes, the channel closes.
  void send(const Json& head, std::span<const std::uint8_t> bytes = {});

  /// Once the queue is empty, passes the socket to `on_released` and closes. No read may be pending.
  void release(
      std::function<void(net::ConnectionRegistry&, net::TcpSocket, net::ConnectionPermits)> on_released);

  /// Exempts an authenticated peer from the connection limit of its IP address.
  void release_address_permit() { get_permits().address_permit = nullptr; }

  void begin_shutdown() override;
  EventLoop& get_loop() const { return get_registry().loop; }

  PeerChannel(net::ConnectionRegistry& registry, net::TcpSocket socket, net::ConnectionPermits permits);

 private:
  void close_socket() override;
  void read();
  void on_read(boost::system::error_code error, std::size_t count);
  bool deliver_next();
  void write();
  void on_written(boost::system::error_code error, std::size_t count);

  net::TcpSocket socket_;
  std::shared_ptr<const MessageHandler> on_message_;
  Task on_lost_;
  bool is_in_handshake_ = false;
  bool is_reading_ = false;
  bool is_writing_ = false;
  bool is_closed_ = false;
  std::function<void(net::ConnectionRegistry&, net::TcpSocket, net::ConnectionPermits)> on_released_;

  std::vector<std::uint8_t> input_;
  std::size_t input_start_ = 0;
  std::size_t input_end_ = 0;
  std::string pending_output_;
  std::string queued_output_;
  Timer shutdown_timer_;
};

}  // namespace pond::cluster
