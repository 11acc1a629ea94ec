#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "base/token_bucket.hpp"
#include "net/client_address.hpp"
#include "net/http.hpp"
#include "web/trust_options.hpp"

namespace pond::web {

/// Checks a request's Host, Origin and operator token, finds its client's IP address, and adds the CSP and
/// CORS headers. Thread-safe.
class SecurityPolicy {
 public:
  /// The token that is accepted if none is configured.
  struct GeneratedToken {
    std::function<std::string()> get;  // empty while it is unknown; called on any thread
    std::string location;  // for the operator, such as "the file operator-token in the data directory"
  };

  /// Throws `std::invalid_argument` for an invalid option.
  explicit SecurityPolicy(const TrustOptions& options, GeneratedToken generated_token = {});

  /// Throws for a request that another site's page may have made. The error names the flag that would allow
  /// it.
  void check_host_and_origin(const net::Request& request) const;

  /// Whether the Host header lacks only the port of the Origin, as behind nginx's `Host $host`.
  static bool lacks_origin_port(const net::Request& request);

  /// Throws unless `token` is the operator's.
  void require_operator(std::string_view token) const;

  /// Whether the request appears to come from loopback. A proxy can defeat this, so it must guard nothing
  /// that names or changes a room.
  bool is_from_this_machine(const net::Request& request) const;

  /// The peer's IP address, or the one that a trusted proxy reports. Loopback is a trusted proxy.
  std::string get_client_address(const net::Request& request) const;

  /// Whether the per-address limits apply. A proxy is exempt, since it carries many clients.
  bool is_rate_limited_address(std::string_view address) const {
    return !unlimited_.contains(address) && !proxies_.contains(address);
  }

  /// Adds the headers that every response has.
  void add_security_headers(const net::Request& request, net::Response& response) const;

 private:
  void check_host(std::string_view host) const;
  [[noreturn]] void reject_request(const std::string& message) const;

  TrustOptions trusted_;
  GeneratedToken generated_token_;
  net::IpRangeSet loopback_;
  net::IpRangeSet proxies_;
  net::IpRangeSet unlimited_;
  std::string content_security_policy_;
  bool may_have_undeclared_proxy_ = false;
  mutable std::once_flag has_logged_missing_header_;
  mutable std::mutex mutex_;
  mutable TokenBucket log_limiter_{1.0 / 60, 10};  // for rejected requests
};

}  // namespace pond::web
