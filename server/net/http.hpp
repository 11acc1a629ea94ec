#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/quota.hpp"
#include "base/request_error.hpp"
#include "base/shared_buffer.hpp"
#include "net/websocket.hpp"

/// The HTTP interface for request handlers. It hides Beast, which http_session.cpp uses.
namespace pond::net {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct HijackedConnection;

/// The request line, the headers and the connection's properties.
struct Request {
  std::string method;         // HEAD is reported as GET, and the response body is omitted
  std::string target;         // the path and the query
  Headers headers;            // names in lower case
  std::string peer;           // the peer's IP address
  bool is_forwarded = false;  // by another server of the cluster, which supplied `peer`
  bool is_http_1_0 = false;
  bool is_websocket_upgrade = false;
  std::optional<RequestError> admission_error{};  // set if the connection exceeded a limit

  /// Returns the first value of the header, or an empty string. `name` must be in lower case.
  std::string_view get_header(std::string_view name) const;
};

/// An HTTP response with its complete body.
struct Response {
  unsigned status = 200;
  Headers headers{};
  std::string body{};

  static Response create(std::string_view content_type, std::string body, unsigned status = 200);
  /// Returns the JSON response for `error`, and counts the error in the metrics.
  static Response from_error(const RequestError& error);
};

inline RequestError make_connection_limit_error(const Quota& quota) {
  return {ErrorCode::server_full,
          "the server accepts at most " + std::to_string(quota.get_limit()) + " connections; try again soon"};
}

/// Receives a streamed response body in chunks. Use it only on the connection's thread.
class BodySink {
 public:
  virtual ~BodySink() = default;

  /// Sends `chunk`. Call it at most once after each `BodySource::on_ready`.
  virtual void write(SharedText chunk) = 0;

  /// Closes the connection. The source is destroyed later, never inside this call.
  virtual void finish() = 0;
};

/// Produces a streamed response body. It is called on the connection's thread.
class BodySource {
 public:
  virtual ~BodySource() = default;

  /// All previous chunks have been written to the socket.
  virtual void on_ready() = 0;
};

/// A pending request. Complete it with one of `respond`, `stream`, `upgrade` and `hijack`, on its loop's
/// thread.
class HttpExchange {
 public:
  using BodySourceFactory = std::function<std::shared_ptr<BodySource>(BodySink&)>;

  virtual ~HttpExchange() = default;

  /// Holds `permit` until the connection closes, and releases the previous one.
  virtual void set_address_permit(Quota::Permit permit) = 0;

  /// Whether the client has closed the connection, or its sending half.
  virtual bool has_disconnected() = 0;

  /// Passes the body to `on_body`, or responds with 413 if it exceeds `limit` bytes.
  virtual void read_body(std::size_t limit, std::function<void(std::string body)> on_body) = 0;

  virtual void respond(Response response) = 0;
  /// Sends the headers of `response`, and then the chunks of the source that `make_source` returns.
  virtual void stream(Response response, const BodySourceFactory& make_source) = 0;

  /// Upgrades to a WebSocket. `subprotocol` is one that the client offered, or empty.
  virtual void upgrade(std::string subprotocol, WebSocketHandlerFactory make_handler) = 0;

  /// Takes over the socket without responding. Call it before the body is read.
  virtual HijackedConnection hijack() = 0;
};

/// Handles one request. The exchange expires when the connection closes.
using HttpHandler = std::function<void(Request, std::weak_ptr<HttpExchange>)>;

}  // namespace pond::net
