#include "client/server_url.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include <boost/url/parse.hpp>
#include <boost/url/parse_query.hpp>
#include <boost/url/url.hpp>

namespace pond::client {
namespace {

namespace urls = boost::urls;

/// The query parameters that the WebSocket endpoint accepts. A page URL may have others.
constexpr std::array socket_parameters = {"width", "height", "look", "damping", "frames", "fps", "tile"};

// Error messages omit the URL, because it may contain a key.
urls::url parse_url(std::string_view text) {
  const std::string buffer =
      (text.find("://") == std::string_view::npos ? "http://" : "") + std::string(text);
  const auto parsed = urls::parse_uri(buffer);
  if (!parsed || parsed->host().empty()) throw std::invalid_argument("the URL is not valid");
  if (parsed->scheme_id() == urls::scheme::unknown || parsed->scheme_id() == urls::scheme::ftp ||
      parsed->scheme_id() == urls::scheme::file) {
    throw std::invalid_argument("the URL scheme must be http, https, ws or wss");
  }
  if (parsed->has_userinfo()) {
    throw std::invalid_argument("the URL must not contain a user name or password");
  }
  if (!parsed->port().empty() &&
      (parsed->port() == "0" || parsed->port() != std::to_string(parsed->port_number()))) {
    throw std::invalid_argument("the URL's port is " + std::string(parsed->port()) +
                                ", but must be from 1 to 65535");
  }
  return *parsed;
}

/// Whether the path ends in `rooms` or `replays` and then `segment_count` more segments.
bool is_collection_path(const urls::url_view& url, std::ptrdiff_t segment_count) {
  const auto segments = url.segments();
  if (std::ssize(segments) <= segment_count) return false;
  const std::string collection = *std::prev(segments.end(), segment_count + 1);
  return collection == "rooms" || collection == "replays";
}

/// Parses a copy, because Boost 1.81 reads past the end of a query that is followed by more of the URL.
QueryParameters parse_parameters(std::string_view query) {
  const std::string buffer(query);
  QueryParameters parameters;
  if (const auto parsed = urls::parse_query(buffer); parsed && !buffer.empty()) {
    for (const auto& entry : *parsed) parameters.emplace_back(entry.key.decode(), entry.value.decode());
  }
  return parameters;
}

std::string parse_key(const urls::url& url) {
  for (const auto text : {url.encoded_fragment(), url.encoded_query()}) {
    for (const auto& [name, value] : parse_parameters(text)) {
      if (name == "key") return value;
    }
  }
  return {};
}

ServerUrl to_server_url(const urls::url& url, std::string target) {
  const bool is_secure = url.scheme_id() == urls::scheme::https || url.scheme_id() == urls::scheme::wss;
  const std::string default_port = is_secure ? "443" : "80";
  return {.is_secure = is_secure,
          .host = url.host_address(),
          .port = url.port().empty() ? default_port : std::string(url.port()),
          .authority = std::string(url.encoded_host_and_port()),
          .target = std::move(target),
          .key = parse_key(url)};
}

}  // namespace

ServerUrl parse_socket_url(std::string_view text, const QueryParameters& overrides) {
  urls::url url = parse_url(text);
  auto segments = url.segments();
  if (!segments.empty() && segments.back().empty()) segments.pop_back();
  const bool is_socket = is_collection_path(url, 2) && segments.back() == "ws";
  if (!is_socket && !is_collection_path(url, 1)) {
    throw std::invalid_argument(
        "the URL names no room or replay; it should look like http://127.0.0.1:8080/rooms/NAME");
  }
  if (!is_socket) segments.push_back("ws");

  urls::url target;
  target.set_encoded_path(url.encoded_path());
  for (const auto& parameter : parse_parameters(url.encoded_query())) {
    const bool is_known = std::count(socket_parameters.begin(), socket_parameters.end(), parameter.first) > 0;
    const bool is_replaced = std::any_of(overrides.begin(), overrides.end(),
                                         [&](const auto& entry) { return entry.first == parameter.first; });
    if ((is_socket || is_known) && !is_replaced && parameter.first != "key") {
      target.params().append({parameter.first, parameter.second});
    }
  }
  for (const auto& [name, value] : overrides) target.params().append({name, value});
  return to_server_url(url, std::string(target.buffer()));
}

ServerUrl parse_server_url(std::string_view text) {
  const urls::url url = parse_url(text);
  std::string path(url.encoded_path());
  if (is_collection_path(url, 1) || is_collection_path(url, 2)) {
    throw std::invalid_argument("this is a room's URL; give the server's, such as http://127.0.0.1:8080/");
  }
  if (!path.ends_with('/')) path += '/';
  return to_server_url(url, path);
}

void check_key(std::string_view key) {
  if (std::all_of(key.begin(), key.end(), [](char c) { return c > ' ' && c <= '~'; })) return;
  throw std::invalid_argument("a key must be printable ASCII without spaces");
}

}  // namespace pond::client
