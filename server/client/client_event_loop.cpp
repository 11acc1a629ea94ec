#include "client/client_event_loop.hpp"

#include <csignal>
#include <optional>

#include <boost/asio/signal_set.hpp>

#include "async/asio_event_loop.hpp"
#include "base/stop_signals.hpp"
#include "client/beast_websocket.hpp"
#include "client/http_request.hpp"

namespace pond::client {

struct ClientEventLoop::Impl {
  template <template <class> class ConnectionType, class Value, class... Arguments>
  std::shared_ptr<Value> open_connection(const ServerUrl& url, Arguments&&... arguments) {
    const auto start = [this](const auto& connection) -> std::shared_ptr<Value> {
      ++connection_count;
      connection->start([this] { --connection_count; });
      return connection;
    };
    if (!url.is_secure) return start(std::make_shared<ConnectionType<Tcp>>(url, arguments..., io));
    if (!tls) {
      tls.emplace(asio::ssl::context::tls_client);
      tls->set_default_verify_paths();
      tls->set_verify_mode(asio::ssl::verify_peer);
    }
    return start(std::make_shared<ConnectionType<Tls>>(url, arguments..., io, *tls));
  }

  std::optional<asio::ssl::context> tls;  // created lazily, because loading CA certificates is slow
  std::size_t connection_count = 0;
  AsioEventLoop loop{std::chrono::steady_clock::now, AsioEventLoop::OnCallerThread{}};
  asio::io_context& io = loop.get_io_context();
  std::optional<asio::signal_set> signals;
};

ClientEventLoop::ClientEventLoop() : impl_(std::make_unique<Impl>()) {}
ClientEventLoop::~ClientEventLoop() = default;

void ClientEventLoop::post(Task task) {
  impl_->loop.post(std::move(task));
}

TimePoint ClientEventLoop::now() const {
  return impl_->loop.now();
}

void ClientEventLoop::post_at(TimePoint when, Task task) {
  impl_->loop.post_at(when, std::move(task));
}

std::shared_ptr<WebSocket> ClientEventLoop::connect(const ServerUrl& url, WebSocketListener& listener) {
  return impl_->open_connection<BeastWebSocket, WebSocket>(url, listener);
}

void ClientEventLoop::fetch(std::string_view method, const ServerUrl& url, const std::string& body,
                            const ResponseCallback& callback) {
  impl_->open_connection<HttpRequest, void>(url, method, body, callback);
}

void ClientEventLoop::on_interrupt(Task task) {
  auto& signals = impl_->signals.emplace(impl_->io);
  for (const int number : list_stop_signals()) signals.add(number);
  signals.async_wait([&signals, task = std::move(task)](Error error, int /*signal*/) {
    if (error) return;
    signals.clear();
    task();
  });
}

void ClientEventLoop::run_until(const std::function<bool()>& is_done) {
  while (!is_done()) impl_->io.run_one();
}

void ClientEventLoop::run() {
  run_until([this] { return impl_->connection_count == 0; });
}

}  // namespace pond::client
