#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "client/client_event_loop.hpp"

namespace pond::testing {

/// In place of an HTTP method: joins over a WebSocket, sends the body (if any) as a command, and leaves.
inline constexpr const char* websocket_method = "WEBSOCKET";

struct ApiRequest {
  std::string method;
  std::string path;
  std::string key{};
  std::string body{};  // on a WebSocket, it needs an `id`
};

/// For a WebSocket, `status` is that of the equivalent HTTP response, and `fields` are those of `you`.
struct ApiResponse {
  bool is_success() const { return status / 100 == 2; }

  /// `pointer` is a JSON pointer, such as `/keys/own`. Empty if there is no such field.
  std::string get_field(const std::string& pointer) const;

  int status = 0;  // 0 if the connection ended before the whole response
  std::string body;
  std::map<std::string, std::string> fields{};
  bool has_joined = false;  // a WebSocket received `hello`
};

/// A single-threaded client of a server on loopback.
class ApiClient {
 public:
  /// Empty until the response has arrived, which happens only inside `run_until`.
  using PendingResponse = std::shared_ptr<std::optional<ApiResponse>>;

  ApiClient() { schedule_poll(); }

  void set_port(std::uint16_t port);
  PendingResponse start_request(const ApiRequest& request);
  ApiResponse send_request(const ApiRequest& request);

  /// Another thread may make `condition` true. Throws after a timeout.
  void run_until(const std::function<bool()>& condition);

 private:
  void schedule_poll();

  client::ClientEventLoop network_;
  client::ServerUrl server_;
};

}  // namespace pond::testing
