#include "redis/url.hpp"

#include <stdexcept>

#include <boost/url/parse.hpp>

namespace pond::redis {

Url parse_url(std::string_view text) {
  const auto parsed = boost::urls::parse_uri(text);
  if (parsed && parsed->scheme() == "rediss") {
    throw std::invalid_argument("Redis over TLS is not supported; use a private network or a tunnel");
  }
  if (!parsed || (parsed->scheme() != "redis" && parsed->scheme() != "valkey") || parsed->host().empty() ||
      parsed->has_query() || parsed->has_fragment() ||
      (parsed->has_port() && std::string_view(parsed->port()) != std::to_string(parsed->port_number())) ||
      parsed->path().find_first_not_of("0123456789", 1) != std::string::npos) {
    throw std::invalid_argument(
        "a Redis address must be redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], with the password "
        "percent-encoded");
  }
  Url url;
  url.host = parsed->host_address();
  if (parsed->has_port()) url.port = parsed->port_number();
  url.user = parsed->user();
  url.password = parsed->password();
  if (parsed->path().size() > 1) url.database = parsed->path().substr(1);
  return url;
}

}  // namespace pond::redis
