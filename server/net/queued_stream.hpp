#pragma once

#include <array>
#include <memory>
#include <utility>

#include <boost/asio/post.hpp>
#include <boost/beast/core/bind_handler.hpp>
#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/core/role.hpp>

#include "net/send_queue.hpp"

namespace pond::net {

/// The next layer of Beast's WebSocket. Writes are appended to a `SendQueue`. Reads are limited to
/// `max_reads` per message, because `async_read` does not complete while a client sends empty continuation
/// frames.
class QueuedStream {
 public:
  using executor_type = TcpSocket::executor_type;  // NOLINT(readability-identifier-naming)

  explicit QueuedStream(TcpSocket socket) : send_queue_(std::make_shared<SendQueue>(std::move(socket))) {}

  SendQueue& get_send_queue() { return *send_queue_; }

  /// Subtracts up to `max_count` from the read count, and returns the amount subtracted.
  std::size_t consume_read_count(std::size_t max_count = max_reads) {
    const std::size_t count = std::min(read_count_, max_count);
    read_count_ -= count;
    return count;
  }

  // Required by Beast.
  executor_type get_executor() { return next_layer().get_executor(); }
  TcpSocket& next_layer() { return send_queue_->get_socket(); }

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    if (++read_count_ <= max_reads) {
      return next_layer().async_read_some(buffers, std::forward<Handler>(handler));
    }
    const boost::system::error_code error = boost::asio::error::message_size;
    boost::asio::post(get_executor(), boost::beast::bind_front_handler(std::forward<Handler>(handler), error,
                                                                       std::size_t{0}));
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler handler) {
    send_queue_->send_raw(boost::beast::buffers_to_string(buffers));
    send_queue_->call_when_empty([queue = send_queue_, size = boost::asio::buffer_size(buffers),
                                  callback = std::make_shared<Handler>(std::move(handler))] {
      (*callback)(queue->get_error(), queue->get_error() ? 0 : size);
    });
  }

  /// Replaces Beast's teardown, which would block the thread for as long as the client kept sending.
  template <class Handler>
  friend void async_teardown(boost::beast::role_type /*role*/, QueuedStream& stream, Handler handler) {
    boost::system::error_code ignored;
    stream.next_layer().shutdown(TcpSocket::shutdown_send, ignored);
    stream.discard_input([callback = std::make_shared<Handler>(std::move(handler))] {
      (*callback)(boost::system::error_code());
    });
  }

 private:
  static constexpr std::size_t max_reads = 1000;  // a message of the maximum size needs 45 packets

  /// Closing with unread input would reset the connection, and the client could lose the close frame.
  void discard_input(Task callback) {
    static thread_local std::array<char, 4096> discard_buffer;
    async_read_some(
        boost::asio::buffer(discard_buffer),
        [this, callback = std::move(callback)](boost::system::error_code error, std::size_t /*bytes*/) {
          error ? callback() : discard_input(callback);
        });
  }

  std::shared_ptr<SendQueue> send_queue_;
  std::size_t read_count_ = 0;
};

}  // namespace pond::net
