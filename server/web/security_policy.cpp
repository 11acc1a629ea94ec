#include "web/security_policy.hpp"

#include <algorithm>
#include <stdexcept>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/url/parse.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "base/logging.hpp"
#include "room/access_control.hpp"

namespace pond::web {
namespace {

std::string to_lower(std::string_view text) {
  return boost::to_lower_copy(std::string(text));
}

bool is_listed(const std::vector<std::string>& trusted, std::string_view value) {
  return std::any_of(trusted.begin(), trusted.end(),
                     [&](const auto& entry) { return entry == value || entry == "*"; });
}

/// Converts a configured origin to the form that a browser sends.
std::string normalize_origin(const std::string& text) {
  if (text == "*") return text;
  const auto url = boost::urls::parse_uri(text);
  if (!url || url->host().empty() || url->has_userinfo() || !url->segments().empty() || url->has_query() ||
      text.find_first_of(";,*") != std::string::npos) {
    throw std::invalid_argument(
        fmt::format("{} is not an origin such as https://example.com", quote_text(text)));
  }
  const std::string scheme = to_lower(url->scheme());
  const bool is_default_port = !url->has_port() || url->port() == (scheme == "https" ? "443" : "80");
  return scheme + "://" + to_lower(is_default_port ? url->encoded_host() : url->encoded_host_and_port());
}

std::string normalize_host(const std::string& text) {
  const auto authority = boost::urls::parse_authority(text);
  if (!authority || authority->host().empty()) {
    throw std::invalid_argument(
        fmt::format("{} is not a host name such as pond.example.com", quote_text(text)));
  }
  return to_lower(authority->host());
}

std::vector<std::string> add_loopback(std::vector<std::string> addresses) {
  addresses.insert(addresses.end(), {"127.0.0.1", "::1"});
  return addresses;
}

std::string get_host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return to_lower(name.data());
}

}  // namespace

SecurityPolicy::SecurityPolicy(const TrustOptions& options, GeneratedToken generated_token)
    : generated_token_(std::move(generated_token)),
      loopback_(add_loopback({})),
      proxies_(add_loopback(options.proxies)),
      unlimited_(options.unlimited) {
  if (!options.operator_token.empty() && options.operator_token.size() < min_operator_token_length) {
    throw std::invalid_argument(fmt::format("the operator's token must have at least {} characters, got {}",
                                            min_operator_token_length, options.operator_token.size()));
  }
  trusted_.operator_token = options.operator_token;
  trusted_.hosts = {"localhost", get_host_name(), get_host_name() + ".local"};
  for (const auto& host : options.hosts) trusted_.hosts.push_back(normalize_host(host));
  for (const auto& origin : options.origins) trusted_.origins.push_back(normalize_origin(origin));
  const auto is_public_name = [](const std::string& host) {
    return host != "localhost" &&
           boost::urls::parse_authority(host)->host_type() == boost::urls::host_type::name;
  };
  const bool has_name = std::any_of(options.hosts.begin(), options.hosts.end(), is_public_name);
  may_have_undeclared_proxy_ = (has_name || !options.origins.empty()) && options.proxies.empty();
  trusted_.embed_origins = {"'self'"};
  for (const auto& origin : options.embed_origins) trusted_.embed_origins.push_back(normalize_origin(origin));
  content_security_policy_ =
      "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; "
      "img-src 'self' blob: data:; connect-src 'self'; base-uri 'none'; form-action 'none'";
  if (is_listed(trusted_.embed_origins, "*")) return;  // as a source, * would exclude a file: page
  content_security_policy_ += fmt::format("; frame-ancestors {}", fmt::join(trusted_.embed_origins, " "));
}

std::string SecurityPolicy::get_client_address(const net::Request& request) const {
  std::string address = net::get_client_address(request, proxies_);
  if (!request.is_forwarded && request.get_header("x-forwarded-for").empty() &&
      net::has_proxy_indicators(request) && proxies_.contains(address)) {
    std::call_once(has_logged_missing_header_, [] {
      logging::warning("a proxy sends no X-Forwarded-For, so no per-address limit applies to its clients");
    });
  }
  return address;
}

void SecurityPolicy::check_host_and_origin(const net::Request& request) const {
  const std::string host = to_lower(request.get_header("host"));
  check_host(host);

  // Browsers hide the response to a cross-origin GET. Programs send no Origin.
  const std::string origin = to_lower(request.get_header("origin"));
  if (origin.empty() || (request.method == "GET" && !request.is_websocket_upgrade)) return;
  if (origin == "http://" + host || origin == "https://" + host || is_listed(trusted_.origins, origin)) {
    return;
  }
  reject_request(
      fmt::format("pages from {} may not use this server, whose Host is {}; see pond serve --allow-origin, "
                  "or make the proxy "
                  "pass the Host header with its port",
                  quote_text(origin), quote_text(host)));
}

bool SecurityPolicy::lacks_origin_port(const net::Request& request) {
  const std::string origin = to_lower(request.get_header("origin"));
  const auto url = boost::urls::parse_uri(origin);
  return url && url->has_port() &&
         std::string_view(url->encoded_host()) == to_lower(request.get_header("host"));
}

/// Also logs it, because a misconfigured proxy is the usual cause and a page cannot always show it.
void SecurityPolicy::reject_request(const std::string& message) const {
  const std::lock_guard lock(mutex_);
  if (log_limiter_.try_consume(1, std::chrono::steady_clock::now())) {
    logging::warning("rejected a request", {{"cause", message}});
  }
  throw RequestError(ErrorCode::forbidden, message);
}

/// Prevents DNS rebinding, by which another site's pages would count as same-origin.
void SecurityPolicy::check_host(std::string_view host) const {
  const auto authority = boost::urls::parse_authority(host);
  if (!authority || host.empty()) {
    throw RequestError(ErrorCode::bad_request, "the Host header is missing or malformed");
  }
  const std::string name = authority->host();
  if (authority->host_type() != boost::urls::host_type::name || name.ends_with(".localhost")) return;
  if (is_listed(trusted_.hosts, name)) return;
  reject_request(fmt::format("the Host {} is not allowed; see pond serve --allow-host", quote_text(name)));
}

void SecurityPolicy::require_operator(std::string_view token) const {
  const bool is_configured = !trusted_.operator_token.empty();
  if (verify_secret(is_configured ? trusted_.operator_token : generated_token_.get(), token)) return;
  throw RequestError(
      ErrorCode::forbidden,
      is_configured
          ? "this needs the operator's token"
          : fmt::format("this needs the operator's token: {}, unless pond serve --operator-token sets one",
                        generated_token_.location));
}

/// A local proxy also connects from loopback, and may add no header. Its pages need --allow-host or
/// --allow-origin, so with either flag loopback is trusted only if --trusted-proxy declares the proxies.
bool SecurityPolicy::is_from_this_machine(const net::Request& request) const {
  const auto host = boost::urls::parse_authority(request.get_header("host"));
  return loopback_.contains(request.peer) && !net::has_proxy_indicators(request) &&
         !may_have_undeclared_proxy_ && host &&
         (host->host() == "localhost" || loopback_.contains(host->host_address()));
}

void SecurityPolicy::add_security_headers(const net::Request& request, net::Response& response) const {
  // Inserted first, so that a route's own headers override them.
  response.headers.insert(response.headers.begin(), {{"Cache-Control", "no-store"},
                                                     {"Content-Security-Policy", content_security_policy_},
                                                     {"Referrer-Policy", "no-referrer"},
                                                     {"X-Content-Type-Options", "nosniff"}});
  if (trusted_.origins.empty()) return;
  response.headers.emplace_back("Vary", "Origin");
  const std::string origin = to_lower(request.get_header("origin"));
  if (origin.empty() || !is_listed(trusted_.origins, origin)) return;
  response.headers.insert(
      response.headers.end(),
      {{"Access-Control-Allow-Origin", origin},
       {"Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE"},
       {"Access-Control-Allow-Headers", "Authorization, Content-Type, Pond-Key, Pond-Visitor"}});
}

}  // namespace pond::web
