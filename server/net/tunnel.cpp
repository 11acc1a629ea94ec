#include <boost/asio/write.hpp>
#include <fmt/format.h>

#include "net/hijacked_connection.hpp"

namespace pond::net {
namespace {

class Tunnel final : public Connection {
 public:
  Tunnel(HijackedConnection client, TcpSocket upstream, SharedUpstreamState state)
      : Connection(client.registry, std::move(client.permits)),
        client_(std::move(client.socket)),
        upstream_(std::move(upstream)),
        to_upstream_{client_, upstream_, std::move(client.received)},
        to_client_{upstream_, client_, {}},
        upstream_state_(std::move(state)),
        check_timer_(get_registry().loop) {}

  void start() {
    write_chunk(to_upstream_);
    read_chunk(to_client_);
    check_upstream();
  }

  void begin_shutdown() override { set_timeout(close_timeout); }

 private:
  // The upstream server has its own timeouts. This one applies if it disappears without closing.
  static constexpr std::chrono::minutes idle_timeout{11};
  static constexpr std::chrono::milliseconds close_timeout{500};

  static constexpr std::chrono::milliseconds upstream_check_interval{500};

  struct Direction {
    TcpSocket& from;
    TcpSocket& to;
    std::string bytes;
  };

  void check_upstream() {
    const UpstreamState state = *upstream_state_;
    if (state == UpstreamState::dead || (state == UpstreamState::suspect && !has_response_)) {
      boost::system::error_code ignored;
      upstream_.close(ignored);  // its pending read then ends that direction
      return set_timeout(close_timeout);
    }
    check_timer_.set(get_registry().loop.now() + upstream_check_interval, [this] { check_upstream(); });
  }

  void respond_with_error() {
    const Response error = Response::from_error(
        {ErrorCode::unconfirmed, "the room's server was lost, so this may or may not have been applied"});
    to_client_.bytes =
        fmt::format("HTTP/1.1 {} Service Unavailable\r\nConnection: close\r\nContent-Length: {}\r\n",
                    error.status, error.body.size());
    for (const auto& [name, value] : error.headers) {
      to_client_.bytes += fmt::format("{}: {}\r\n", name, value);
    }
    to_client_.bytes += "\r\n" + error.body;
    write_chunk(to_client_);
  }

  void read_chunk(Direction& direction) {
    if (!is_response_complete_ && !get_registry().is_stopping) set_timeout(idle_timeout);
    direction.bytes.resize(16 << 10);
    direction.from.async_read_some(
        boost::asio::buffer(direction.bytes), [this, self = shared_from_this(), &direction](
                                                  boost::system::error_code error, std::size_t byte_count) {
          direction.bytes.resize(byte_count);
          const bool is_first_response = &direction == &to_client_ && !std::exchange(has_response_, true);
          if (error && is_first_response && client_.is_open()) return respond_with_error();
          error ? close_direction(direction) : write_chunk(direction);
        });
  }

  void write_chunk(Direction& direction) {
    boost::asio::async_write(direction.to, boost::asio::buffer(direction.bytes),
                             [this, self = shared_from_this(), &direction](boost::system::error_code error,
                                                                           std::size_t /*byte_count*/) {
                               error ? close_direction(direction) : read_chunk(direction);
                             });
  }

  void close_direction(Direction& direction) {
    boost::system::error_code ignored;
    direction.to.shutdown(TcpSocket::shutdown_send, ignored);
    if (++closed_direction_count_ == 2 || !client_.is_open()) return abort();
    is_response_complete_ = &direction == &to_client_;
    if (is_response_complete_) set_timeout(close_timeout);
  }

  void close_socket() override {
    check_timer_.cancel();
    boost::system::error_code ignored;
    client_.close(ignored);
    upstream_.close(ignored);
  }

  TcpSocket client_;
  TcpSocket upstream_;
  Direction to_upstream_;
  Direction to_client_;
  SharedUpstreamState upstream_state_;
  Timer check_timer_;
  bool has_response_ = false;  // at least its first byte
  int closed_direction_count_ = 0;
  bool is_response_complete_ = false;
};

}  // namespace

void start_tunnel(HijackedConnection client, TcpSocket upstream, SharedUpstreamState state) {
  ConnectionRegistry& registry = client.registry;
  const auto tunnel = std::make_shared<Tunnel>(std::move(client), std::move(upstream), std::move(state));
  registry.connections.insert(tunnel);
  tunnel->start();
}

}  // namespace pond::net
