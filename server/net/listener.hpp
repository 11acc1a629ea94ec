#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "net/connection.hpp"
#include "net/listen_options.hpp"

namespace pond::net {

/// Accepts connections on `loop`, and distributes them round-robin to the registries' threads. Call `start`
/// and `stop` from another thread.
class Listener {
 public:
  /// Binds the port. Throws `std::runtime_error` with a message for the operator.
  Listener(AsioEventLoop& loop, const ListenOptions& options);

  /// Acquires a connection permit for the peer's IP address, or throws a `RequestError`.
  using AdmissionCallback = std::function<Quota::Permit(const std::string& peer)>;

  /// Starts accepting. `admit` runs on the listener's loop.
  void start(std::vector<ConnectionRegistry*> registries, AdmissionCallback admit);

  /// Stops accepting, closes connections gracefully, and aborts those still open after 2 s. It blocks, so
  /// call it from a thread that runs no loop.
  void stop();

  std::uint16_t get_port() const { return port_; }
  const Quota& get_connection_quota() const { return connection_quota_; }

 private:
  void accept_next();
  ConnectionPermits acquire_permits(const TcpSocket& socket);
  void dispatch_connection(ConnectionRegistry& registry, TcpSocket socket);
  void for_each_connection(void (Connection::*action)());

  AsioEventLoop& loop_;
  boost::asio::ip::tcp::acceptor acceptor_;
  std::uint16_t port_ = 0;
  Quota connection_quota_;
  Quota spare_quota_;  // for connections that only receive an admission error
  std::vector<ConnectionRegistry*> registries_;
  AdmissionCallback admit_;
  std::size_t accept_count_ = 0;
  bool is_failing_ = false;
  Timer retry_timer_;
};

}  // namespace pond::net
