#include "client/server_url.hpp"

#include "support/catch.hpp"

namespace pond::testing {

using client::parse_socket_url;

TEST_CASE("a page or WebSocket URL is converted to the WebSocket URL", "[client]") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"http://127.0.0.1:8080/rooms/a", "ws://127.0.0.1:8080/rooms/a/ws"},
      {"localhost:8080/rooms/a/", "ws://localhost:8080/rooms/a/ws"},
      {"HTTPS://example.org/x%20y/rooms/z/replays/r#t=90", "wss://example.org/x%20y/rooms/z/replays/r/ws"},
      {"wss://example.org/a/b/rooms/a/ws?frames=whole&odd=1",
       "wss://example.org/a/b/rooms/a/ws?frames=whole&odd=1"},
      {"http://h/rooms/a?display=1&width=64&key=k&look=paper", "ws://h/rooms/a/ws?width=64&look=paper"},
      {"http://h/rooms/a?#tile", "ws://h/rooms/a/ws"},
      {"http://h/rooms/ws", "ws://h/rooms/ws/ws"},
      {"http://h/rooms/ws/ws", "ws://h/rooms/ws/ws"},
  };
  for (const auto& [url, expected] : cases) CHECK(parse_socket_url(url).to_string() == expected);
  CHECK(parse_socket_url("h/rooms/a?tile=0,0,1,1", {{"tile", "1,2,3,4"}}).target ==
        "/rooms/a/ws?tile=1,2,3,4");
}

TEST_CASE("a parsed URL has a host, port and key", "[client]") {
  const client::ServerUrl url = parse_socket_url("https://[::1]/rooms/a#t=5&key=s3cret");
  CHECK(url.host == "::1");
  CHECK(url.port == "443");
  CHECK(url.key == "s3cret");
  CHECK(url.to_string() == "wss://[::1]/rooms/a/ws");
  CHECK(parse_socket_url("http://h/rooms/a?key=k").key == "k");
}

TEST_CASE("a URL that names no room is rejected", "[client]") {
  for (const char* url :
       {"", "http://h", "http://h/", "http://h/rooms/", "http://h/rooms/a/log", "ftp://h/rooms/a",
        "http://h:99999/rooms/a", "http://h/rooms/a b", "http://u:p@h/rooms/a"}) {
    CAPTURE(url);
    CHECK_THROWS_AS(parse_socket_url(url), std::invalid_argument);
  }
}

}  // namespace pond::testing
