#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pond::redis {

/// The parts of a Redis URL.
struct Url {
  std::string host;
  std::uint16_t port = 6379;
  std::string user;
  std::string password;
  std::string database = "0";

  /// Returns HOST:PORT, without credentials, for messages.
  std::string to_string() const { return host + ':' + std::to_string(port); }
};

/// Reads `redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]`. Throws `std::invalid_argument`.
Url parse_url(std::string_view text);

}  // namespace pond::redis
