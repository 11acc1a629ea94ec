#pragma once

#include <memory>

#include "client/http.hpp"
#include "client/websocket.hpp"

namespace pond::client {

/// An `AsioEventLoop` that runs on the caller's thread and opens client connections. Only `post` and `now`
/// are thread-safe. Certificates are verified against the system's CA certificates, or those in
/// SSL_CERT_FILE.
class ClientEventLoop final : public Connector {
 public:
  ClientEventLoop();
  ~ClientEventLoop() override;

  void post(Task task) override;
  TimePoint now() const override;
  void post_at(TimePoint when, Task task) override;
  std::shared_ptr<WebSocket> connect(const ServerUrl& url, WebSocketListener& listener) override;

  /// Sends an HTTP request with `url.key` as its bearer token. It times out after 10 s without data.
  void fetch(std::string_view method, const ServerUrl& url, const std::string& body,
             const ResponseCallback& callback);

  /// Runs `task` at the first of `list_stop_signals`. A second one ends the process.
  void on_interrupt(Task task);

  /// Runs the loop, and checks `is_done` after each task and listener call. Their exceptions propagate.
  void run_until(const std::function<bool()>& is_done);

  /// Runs the loop until every connection has closed.
  void run();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace pond::client
