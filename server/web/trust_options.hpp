#pragma once

#include <string>
#include <vector>

namespace pond::web {

inline constexpr std::size_t min_operator_token_length = 16;

/// The settings of `SecurityPolicy`.
struct TrustOptions {
  // `*` matches any.
  std::vector<std::string> hosts;          // names that the server is reached by
  std::vector<std::string> origins;        // other sites whose scripts may use it
  std::vector<std::string> embed_origins;  // other sites that may frame its pages

  // IP addresses and ranges.
  std::vector<std::string> proxies;    // whose X-Forwarded-For is trusted
  std::vector<std::string> unlimited;  // exempt from the per-address limits

  std::string operator_token;
};

}  // namespace pond::web
