#pragma once

#include <memory>
#include <set>
#include <utility>

#include <boost/asio/ip/tcp.hpp>

#include "async/asio_event_loop.hpp"
#include "base/exception_boundary.hpp"
#include "base/metrics.hpp"
#include "base/quota.hpp"
#include "net/http.hpp"

namespace pond::net {

/// A concrete executor type makes every operation cheaper.
using TcpSocket =
    boost::asio::ip::tcp::socket::rebind_executor<boost::asio::io_context::executor_type>::other;

class Connection;

/// The permits that a connection holds against the connection limits.
struct ConnectionPermits {
  Quota::Permit server_permit;
  Quota::Permit address_permit{};
  std::optional<RequestError> admission_error{};  // a limit was exceeded; the connection only reports it
  std::string forwarded_for{};  // the client's IP address, if another server of the cluster forwarded it
};

/// Owns one thread's connections and their HTTP handler. Use it only on the thread of `loop`.
struct ConnectionRegistry {
  /// Adds to the sent-bytes metric in batches, because all threads contend for it.
  void record_sent_bytes(std::size_t bytes) {
    if (unreported_bytes == 0) {
      loop.post([this] {
        get_metrics().sent_bytes.Increment(static_cast<double>(std::exchange(unreported_bytes, 0)));
      });
    }
    unreported_bytes += bytes;
  }

  AsioEventLoop& loop;
  HttpHandler handler;
  std::set<std::shared_ptr<Connection>> connections{};
  bool is_stopping = false;
  std::size_t unreported_bytes = 0;
};

/// Base class of all connections: holds the permits and one timeout. Use it only on the registry's thread.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  virtual ~Connection() = default;

  /// Starts a graceful close, because the server is stopping.
  virtual void begin_shutdown() = 0;

  /// Closes the socket immediately and removes the connection from its registry.
  void abort() {
    close_socket();
    timer_.cancel();
    registry_.connections.erase(shared_from_this());
  }

 protected:
  Connection(ConnectionRegistry& registry, ConnectionPermits permits)
      : registry_(registry), permits_(std::move(permits)), timer_(registry.loop) {}

  virtual void close_socket() = 0;
  virtual void on_deadline() { abort(); }

  /// Sets the deadline to `timeout` from now. Extending it does not restart the timer.
  void set_timeout(Duration timeout) {
    deadline_ = registry_.loop.now() + timeout;
    if (!timer_.is_set() || deadline_ < timer_expiry_) start_timer();
  }

  ConnectionRegistry& get_registry() const { return registry_; }
  ConnectionPermits& get_permits() { return permits_; }

  /// Returns a completion handler that calls `method`, and keeps this connection alive until then. An
  /// exception aborts the connection.
  template <class Session, class... Arguments>
  auto bind_handler(void (Session::*method)(Arguments...)) {
    return [self = std::static_pointer_cast<Session>(shared_from_this()), method](Arguments... arguments) {
      if (!run_guarded([&] { (*self.*method)(arguments...); })) self->abort();
    };
  }

 private:
  void start_timer() {
    timer_expiry_ = deadline_;
    timer_.set(deadline_, [this] {
      const auto self = shared_from_this();
      if (!run_guarded([&] { registry_.loop.now() < deadline_ ? start_timer() : on_deadline(); })) abort();
    });
  }

  ConnectionRegistry& registry_;
  ConnectionPermits permits_;
  Timer timer_;
  TimePoint timer_expiry_;
  TimePoint deadline_;
};

}  // namespace pond::net
