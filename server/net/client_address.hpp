#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "net/http.hpp"

/// Determines a client's IP address.
namespace pond::net {

/// An immutable set of IP addresses and CIDR ranges, such as `::1` and `10.0.0.0/8`.
class IpRangeSet {
 public:
  /// Throws `std::invalid_argument` for an entry that is neither.
  explicit IpRangeSet(const std::vector<std::string>& entries);

  /// Returns false if `address` is not a valid IP address.
  bool contains(std::string_view address) const;

 private:
  std::vector<std::pair<std::string, std::string>> ranges_;  // the first and last address, as 16 bytes
};

/// Returns the peer's IP address or, if the peer is a trusted proxy, the last address in X-Forwarded-For that
/// is not one.
std::string get_client_address(const Request& request, const IpRangeSet& trusted_proxies);

/// Returns the unit of per-client limits: an IPv4 address, or the /64 prefix of an IPv6 address. Empty if
/// `address` is invalid.
std::string get_network_prefix(std::string_view address);

/// Whether the headers or the HTTP version indicate that a proxy forwarded `request`.
bool has_proxy_indicators(const Request& request);

}  // namespace pond::net
