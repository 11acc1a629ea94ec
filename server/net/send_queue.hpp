#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "base/shared_buffer.hpp"
#include "net/connection.hpp"

namespace pond::net {

/// A WebSocket's TCP socket and its ordered queue of outgoing frames. Use it only on the socket's thread.
///
/// Messages bypass Beast, which runs a completion handler for every write. The kernel's send buffer nearly
/// always has space, and then a message costs only one system call.
class SendQueue : public std::enable_shared_from_this<SendQueue> {
 public:
  explicit SendQueue(TcpSocket socket);

  // Each sends one frame and returns its payload size in bytes. After a socket error they send nothing.
  std::size_t send_text(const SharedText& text);
  std::size_t send_binary(const SharedBytes& first, const SharedBytes& second);

  /// Sends `bytes` without framing, for Beast's handshake and control frames.
  void send_raw(std::string bytes);

  /// Posts `task` once the queue is empty or the socket has failed.
  void call_when_empty(Task task);

  /// Returns the memory that queued frames hold, including their bookkeeping.
  std::size_t get_queued_bytes() const { return queued_bytes_; }
  const boost::system::error_code& get_error() const { return error_; }
  TcpSocket& get_socket() { return socket_; }

 private:
  struct PendingFrame {
    std::array<std::uint8_t, 10> header{};
    std::size_t header_size = 0;
    std::array<boost::asio::const_buffer, 2> payload{};
    std::array<std::shared_ptr<const void>, 2> owners{};  // set only while queued
    std::size_t sent_bytes = 0;

    std::size_t get_size() const { return header_size + payload[0].size() + payload[1].size(); }
  };

  static PendingFrame make_frame(std::uint8_t opcode, boost::asio::const_buffer first,
                                 boost::asio::const_buffer second);

  template <class... Owners>
  std::size_t send_frame(PendingFrame frame, const Owners&... owners);

  /// Returns false if part of `frame` remains to be sent.
  bool try_send(PendingFrame& frame);
  void wait_until_writable();
  void flush();

  TcpSocket socket_;
  boost::system::error_code error_;
  std::list<PendingFrame> pending_frames_;
  std::size_t queued_bytes_ = 0;
  std::vector<Task> empty_callbacks_;
};

}  // namespace pond::net
