#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pond::client {

/// The parsed URL of a WebSocket or HTTP endpoint, and its access key.
struct ServerUrl {
  bool is_secure = false;
  std::string host;
  std::string port;
  std::string authority;  // host and port as written, for the Host header
  std::string target;     // the path and the query
  std::string key;

  /// Returns a copy with `path` appended to the target, and `with_key` as its key.
  ServerUrl append_path(std::string_view path, std::string with_key = {}) const {
    return {is_secure, host, port, authority, target + std::string(path), std::move(with_key)};
  }

  /// Formats the URL without the key, for messages.
  std::string to_string() const { return (is_secure ? "wss://" : "ws://") + authority + target; }
};

using QueryParameters = std::vector<std::pair<std::string, std::string>>;

/// Converts a page or WebSocket URL to a WebSocket URL. A path prefix, the scheme and `#key=` are optional.
/// `overrides` replace the URL's query parameters. Throws `std::invalid_argument`.
ServerUrl parse_socket_url(std::string_view text, const QueryParameters& overrides = {});

/// Parses a server's base URL, with the same rules. The target ends in a slash.
ServerUrl parse_server_url(std::string_view text);

/// Throws `std::invalid_argument` unless `key` is printable ASCII without spaces, as a header requires.
void check_key(std::string_view key);

}  // namespace pond::client
