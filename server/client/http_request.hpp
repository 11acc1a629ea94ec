#pragma once

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include "client/connection.hpp"
#include "client/http.hpp"

namespace pond::client {

/// One HTTP request on its own connection. It calls `callback` once, on the loop's thread.
template <class Transport>
class HttpRequest final : public Connection<Transport> {
 public:
  template <class... TlsContext>
  HttpRequest(ServerUrl url, std::string_view method, std::string body, ResponseCallback callback,
              asio::io_context& io, TlsContext&... tls)
      : Connection<Transport>(std::move(url), io),
        stream_(io.get_executor(), tls...),
        callback_(std::move(callback)) {
    request_.method_string(method);
    request_.target(this->get_url().target);
    request_.set(beast::http::field::host, this->get_url().authority);
    this->set_request_headers(request_);
    request_.body() = std::move(body);
    request_.prepare_payload();
    response_.body_limit(max_response_bytes);
  }

 private:
  static constexpr std::uint64_t max_response_bytes = 1 << 30;

  Transport& get_transport() override { return stream_; }

  void on_ready() override {
    beast::http::async_write(stream_, request_, this->bind_handler(&HttpRequest::read_response));
  }

  void read_response(Error error, std::size_t /*size*/) {
    if (error) return this->fail_connect(error.message());
    if (response_.is_done()) {
      return this->terminate({.reason = {}, .http_status = static_cast<int>(response_.get().result_int())});
    }
    this->set_timeout(this->connect_timeout);
    read_buffer_.reserve(64 << 10);
    beast::http::async_read_some(stream_, read_buffer_, response_,
                                 this->bind_handler(&HttpRequest::read_response));
  }

  void on_end(const CloseInfo& close_info) override {
    callback_(close_info.http_status == 0
                  ? HttpResponse{0, close_info.reason}
                  : HttpResponse{close_info.http_status, std::move(response_.get().body())});
  }

  Transport stream_;
  ResponseCallback callback_;
  beast::http::request<beast::http::string_body> request_;
  beast::flat_buffer read_buffer_;
  beast::http::response_parser<beast::http::string_body> response_;
};

}  // namespace pond::client
