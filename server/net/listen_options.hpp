#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace pond::net {

/// The listening address and the connection limit.
struct ListenOptions {
  std::string host = "127.0.0.1";
  std::uint16_t port = 8080;  // 0 selects a free port
  std::size_t max_connections = 10'000;

  bool is_wildcard_host() const { return host == "0.0.0.0" || host == "::"; }

  /// Returns how many connections above the limit are accepted, only to send them an error.
  std::size_t get_spare_connection_count() const { return 8 + max_connections / 16; }
};

}  // namespace pond::net
