#pragma once

#include <deque>

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/ssl.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "client/connection.hpp"

namespace pond::client {

namespace websocket = beast::websocket;

/// The Beast implementation of `WebSocket`. It pings an idle server, and closes after 30 s without data.
template <class Transport>
class BeastWebSocket final : public WebSocket, public Connection<Transport> {
 public:
  template <class... TlsContext>
  BeastWebSocket(ServerUrl url, WebSocketListener& listener, asio::io_context& io, TlsContext&... tls)
      : Connection<Transport>(std::move(url), io), listener_(&listener), stream_(io.get_executor(), tls...) {}

  void send(std::string message) override {
    if (listener_ == nullptr || queued_bytes_ > max_queued_bytes) return;
    queued_bytes_ += message.size();
    send_queue_.push_back(std::move(message));
    write_next();
    if (queued_bytes_ > max_queued_bytes) {
      asio::post(stream_.get_executor(), bind_handler(&BeastWebSocket::on_overflow));
    }
  }

  void set_reading_paused(bool is_paused) override {
    is_reading_paused_ = is_paused;
    read_next();
  }

  void close() override {
    if (std::exchange(listener_, nullptr) == nullptr) return;
    if (!is_open_) return terminate({});
    set_timeout(close_timeout);
    write_next();
  }

 private:
  using Connection<Transport>::get_url;
  using Connection<Transport>::terminate;
  using Connection<Transport>::set_timeout;
  using Connection<Transport>::bind_handler;

  static constexpr std::chrono::seconds close_timeout{1};
  static constexpr std::size_t max_queued_bytes = 1 << 20;
  static constexpr std::size_t max_message_bytes = 256 << 20;  // larger than the largest pond's key frame
  static constexpr std::size_t max_retained_buffer_bytes = 16 << 10;

  // Beast's idle timeout restarts a timer for every message, which is too slow for thousands of sockets.
  static constexpr std::chrono::seconds idle_check_interval{5};
  static constexpr int idle_checks_before_ping = 3;
  static constexpr int max_idle_checks = 6;

  Transport& get_transport() override { return stream_.next_layer(); }

  void on_ready() override {
    stream_.set_option(websocket::stream_base::decorator(
        [this](websocket::request_type& request) { this->set_request_headers(request); }));
    stream_.control_callback(
        [this](websocket::frame_type /*kind*/, std::string_view /*text*/) { idle_check_count_ = 0; });
    stream_.read_message_max(max_message_bytes);
    stream_.auto_fragment(false);
    stream_.async_handshake(response_, get_url().authority, get_url().target,
                            bind_handler(&BeastWebSocket::on_upgraded));
  }

  void on_upgraded(Error error) {
    if (error == websocket::error::upgrade_declined) {
      const std::string_view location = response_[beast::http::field::location];
      return terminate(
          {fmt::format("{} responded with status {}{}{}", get_url().to_string(), response_.result_int(),
                       location.empty() ? "" : ", redirecting to ", location),
           static_cast<int>(response_.result_int()), response_.body()});
    }
    if (error) return this->fail_connect(error.message());
    response_ = {};
    is_open_ = true;
    set_timeout(idle_check_interval);
    write_next();
    read_next();
  }

  void on_deadline() override {
    if (!is_open_ || listener_ == nullptr) return Connection<Transport>::on_deadline();
    idle_check_count_ = is_reading_paused_ ? 0 : idle_check_count_ + 1;
    if (idle_check_count_ > max_idle_checks) {
      return terminate({fmt::format("the server has sent nothing for {} seconds",
                                    max_idle_checks * idle_check_interval.count())});
    }
    if (idle_check_count_ > idle_checks_before_ping && !std::exchange(is_pinging_, true)) {
      stream_.async_ping({}, bind_handler(&BeastWebSocket::on_ping_sent));
    }
    set_timeout(idle_check_interval);
  }

  void on_ping_sent(Error /*the read fails too*/) { is_pinging_ = false; }

  void read_next() {
    if (!is_open_ || is_reading_paused_ || std::exchange(is_reading_, true)) return;
    stream_.async_read(read_buffer_, bind_handler(&BeastWebSocket::on_read));
  }

  void on_read(Error error, std::size_t size) {
    if (error == websocket::error::closed) {
      const int code = stream_.reason().code;
      const bool is_stopping = code == websocket::close_code::going_away;
      return terminate({.reason = is_stopping
                                      ? "the server is stopping"
                                      : fmt::format("the server closed the socket with code {}", code),
                        .close_code = code});
    }
    if (error) return terminate({"the connection was lost: " + error.message()});

    idle_check_count_ = 0;
    const void* bytes = read_buffer_.data().data();
    if (listener_ != nullptr) {
      stream_.got_text() ? listener_->on_text({static_cast<const char*>(bytes), size})
                         : listener_->on_binary({static_cast<const std::uint8_t*>(bytes), size});
    }
    read_buffer_.clear();
    if (read_buffer_.capacity() > max_retained_buffer_bytes) read_buffer_.shrink_to_fit();
    is_reading_ = false;
    if (listener_ != nullptr) read_next();  // otherwise the closing handshake reads
  }

  void write_next() {
    if (!is_open_ || is_writing_ || (send_queue_.empty() && listener_ != nullptr)) return;
    is_writing_ = true;
    if (send_queue_.empty()) {
      return stream_.async_close(websocket::close_code::normal, bind_handler(&BeastWebSocket::on_closed));
    }
    stream_.async_write(asio::buffer(send_queue_.front()), bind_handler(&BeastWebSocket::on_written));
  }

  void on_written(Error error, std::size_t /*size*/) {
    if (error) return;  // The pending read fails too, after delivering the server's last messages.
    queued_bytes_ -= send_queue_.front().size();
    send_queue_.pop_front();
    is_writing_ = false;
    write_next();
  }

  void on_overflow() {
    terminate({fmt::format("the send queue exceeded {} bytes, because the server is not reading",
                           max_queued_bytes)});
  }
  void on_closed(Error /*error*/) { terminate({}); }

  void on_end(const CloseInfo& close_info) override {
    is_open_ = false;
    if (listener_ != nullptr) std::exchange(listener_, nullptr)->on_end(close_info);
  }

  WebSocketListener* listener_;  // null after `close` or `on_end`
  websocket::stream<Transport, /*deflateSupported=*/false> stream_;
  websocket::response_type response_;
  beast::flat_buffer read_buffer_;
  std::deque<std::string> send_queue_;  // the first is being written
  std::size_t queued_bytes_ = 0;
  int idle_check_count_ = 0;
  bool is_open_ = false;
  bool is_reading_paused_ = false;
  bool is_reading_ = false;
  bool is_writing_ = false;
  bool is_pinging_ = false;
};

}  // namespace pond::client
