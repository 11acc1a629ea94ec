#pragma once

#include <memory>
#include <type_traits>

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/http/message.hpp>
#include <boost/beast/ssl/ssl_stream.hpp>
#include <fmt/format.h>

#include "client/websocket.hpp"

/// Beast is slow to compile, so only client_event_loop.cpp includes this and its two subclasses.
namespace pond::client {

namespace asio = boost::asio;
namespace beast = boost::beast;

using Tcp = asio::basic_stream_socket<asio::ip::tcp, asio::io_context::executor_type>;
using Tls = beast::ssl_stream<Tcp>;
using Error = beast::error_code;

/// Connects to a server over `Tcp` or `Tls`. Its pending operations keep it alive. Use it only on its loop's
/// thread.
template <class Transport>
class Connection : public std::enable_shared_from_this<Connection<Transport>> {
 public:
  virtual ~Connection() = default;

  /// Starts connecting. `on_terminated` is called once, when the connection ends for any reason.
  void start(Task on_terminated) {
    on_terminated_ = std::move(on_terminated);
    set_timeout(connect_timeout);
    resolver_.async_resolve(url_.host, url_.port, bind_handler(&Connection::on_resolved));
  }

 protected:
  static constexpr std::chrono::seconds connect_timeout{10};

  Connection(ServerUrl url, asio::io_context& io) : url_(std::move(url)), resolver_(io), timer_(io) {}

  virtual Transport& get_transport() = 0;
  virtual void on_ready() = 0;
  virtual void on_deadline() {
    fail_connect(fmt::format("no response in {} seconds", connect_timeout.count()));
  }
  virtual void on_end(const CloseInfo& close_info) = 0;

  /// Returns a completion handler that calls `method`, unless the connection has terminated.
  template <class Self, class... Results>
  auto bind_handler(void (Self::*method)(Results...)) {
    return [self = this->shared_from_this(), method](Results... results) {
      if (self->on_terminated_) (static_cast<Self&>(*self).*method)(results...);
    };
  }

  /// Calls `on_deadline` after `timeout`, and cancels the previous timeout.
  void set_timeout(Duration timeout) {
    timer_.expires_after(timeout);
    timer_.async_wait(bind_handler(&Connection::on_timer));
  }

  void fail_connect(std::string_view reason) {
    terminate({fmt::format("cannot connect to {}: {}", url_.authority, reason)});
  }

  void terminate(const CloseInfo& close_info) {
    if (!on_terminated_) return;
    std::exchange(on_terminated_, nullptr)();
    resolver_.cancel();
    timer_.cancel();
    Error ignored;
    get_tcp_socket().close(ignored);
    on_end(close_info);
  }

  const ServerUrl& get_url() const { return url_; }

  void set_request_headers(beast::http::fields& request) const {
    request.set(beast::http::field::user_agent, "pond");
    if (!url_.key.empty()) request.set(beast::http::field::authorization, "Bearer " + url_.key);
  }

 private:
  Tcp& get_tcp_socket() { return beast::get_lowest_layer(get_transport()); }

  void on_timer(Error error) {
    // A wait that expired just before it was replaced is not reported as cancelled.
    if (!error && timer_.expiry() <= std::chrono::steady_clock::now()) on_deadline();
  }

  void on_resolved(Error error, const asio::ip::tcp::resolver::results_type& endpoints) {
    if (error) return fail_connect(error.message());
    asio::async_connect(get_tcp_socket(), endpoints, bind_handler(&Connection::on_connected));
  }

  void on_connected(Error error, const asio::ip::tcp::endpoint& /*endpoint*/) {
    if (!error) get_tcp_socket().set_option(asio::ip::tcp::no_delay(true), error);
    if (error == boost::system::errc::address_not_available) return fail_connect(port_exhaustion_message);
    if (error) return fail_connect(error.message());
    if constexpr (std::is_same_v<Transport, Tls>) {
      SSL* tls = get_transport().native_handle();
      SSL_set1_host(tls, url_.host.c_str());  // the host that the certificate must match
      SSL_ctrl(tls, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, url_.host.data());
      get_transport().async_handshake(asio::ssl::stream_base::client,
                                      bind_handler(&Connection::on_tls_handshake));
    } else {
      on_ready();
    }
  }

  void on_tls_handshake(Error error) {
    if (!error) return on_ready();
    const long verify_result = SSL_get_verify_result(get_transport().native_handle());
    if (verify_result == X509_V_OK) return fail_connect("TLS failed (is it plain http?): " + error.message());
    fail_connect(
        fmt::format("its certificate is not trusted: {}", X509_verify_cert_error_string(verify_result)));
  }

  ServerUrl url_;
  Task on_terminated_;  // null once it has ended
  asio::ip::tcp::resolver resolver_;
  asio::steady_timer timer_;
};

}  // namespace pond::client
