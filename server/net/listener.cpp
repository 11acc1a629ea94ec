#include "net/listener.hpp"

#include <boost/asio/post.hpp>
#include <fmt/format.h>

#include "base/exception_boundary.hpp"
#include "base/logging.hpp"
#include "net/http_session.hpp"

namespace pond::net {
namespace {

using boost::asio::ip::tcp;

constexpr std::chrono::milliseconds accept_retry_delay{100};
constexpr std::chrono::seconds shutdown_timeout{2};

std::string format_listen_error(const boost::system::error_code& error, const ListenOptions& options) {
  if (error == boost::asio::error::address_in_use) {
    return fmt::format(
        "port {} is already in use; stop the program that uses it, or choose another with --port",
        options.port);
  }
  return fmt::format("cannot listen on {} port {}: {}", options.host, options.port, error.message());
}

}  // namespace

Listener::Listener(AsioEventLoop& loop, const ListenOptions& options)
    : loop_(loop),
      acceptor_(loop.get_io_context()),
      connection_quota_(options.max_connections),
      spare_quota_(options.get_spare_connection_count()),
      retry_timer_(loop) {
  try {
    const auto endpoints = tcp::resolver(loop.get_io_context())
                               .resolve(options.host, std::to_string(options.port), tcp::resolver::passive);
    acceptor_ = tcp::acceptor(loop.get_io_context(), endpoints.begin()->endpoint());
    port_ = acceptor_.local_endpoint().port();
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error(format_listen_error(error.code(), options));
  }
}

void Listener::start(std::vector<ConnectionRegistry*> registries, AdmissionCallback admit) {
  admit_ = std::move(admit);
  registries_ = std::move(registries);
  loop_.post([this] { accept_next(); });
}

void Listener::stop() {
  loop_.post([this] {
    retry_timer_.cancel();
    acceptor_.close();
  });
  loop_.drain();
  for_each_connection(&Connection::begin_shutdown);
  const auto deadline = std::chrono::steady_clock::now() + shutdown_timeout;
  while (connection_quota_.get_used() > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  for_each_connection(&Connection::abort);
}

void Listener::accept_next() {
  ConnectionRegistry& registry = *registries_[accept_count_++ % registries_.size()];
  const auto on_accepted = [this, &registry](boost::system::error_code error, TcpSocket socket) {
    if (!acceptor_.is_open()) return;
    const bool was_failing = std::exchange(is_failing_, error.failed());
    if (!error) {
      run_guarded([&] { dispatch_connection(registry, std::move(socket)); });
      return accept_next();
    }
    // The likely cause is the file descriptor limit, so an immediate retry would busy-loop.
    if (!was_failing) logging::warning("cannot accept connections for now", {{"cause", error.message()}});
    retry_timer_.set(loop_.now() + accept_retry_delay, [this] { accept_next(); });
  };
  acceptor_.async_accept(registry.loop.get_io_context(), on_accepted);
}

ConnectionPermits Listener::acquire_permits(const TcpSocket& socket) {
  try {
    boost::system::error_code ignored;
    ConnectionPermits permits{connection_quota_.try_acquire(),
                              admit_(socket.remote_endpoint(ignored).address().to_string())};
    if (permits.server_permit) return permits;
    return {spare_quota_.try_acquire(), nullptr, make_connection_limit_error(connection_quota_)};
  } catch (const RequestError& error) {
    return {spare_quota_.try_acquire(), nullptr, error};
  }
}

void Listener::dispatch_connection(ConnectionRegistry& registry, TcpSocket socket) {
  ConnectionPermits permits = acquire_permits(socket);
  if (!permits.server_permit) return;
  boost::system::error_code ignored;
  socket.set_option(tcp::no_delay(true), ignored);
  boost::asio::post(registry.loop.get_io_context(),
                    [&registry, socket = std::move(socket), permits = std::move(permits)]() mutable {
                      start_http_session(registry, std::move(socket), std::move(permits));
                    });
}

void Listener::for_each_connection(void (Connection::*action)()) {
  for (ConnectionRegistry* registry : registries_) {
    registry->loop.post([registry, action] {
      registry->is_stopping = true;
      for (const auto& connection : std::set(registry->connections)) (*connection.*action)();
    });
    registry->loop.drain();
  }
}

}  // namespace pond::net
