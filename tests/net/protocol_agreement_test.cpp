// net does not depend on protocol, so these tests check that the two modules agree.
#include "net/http.hpp"
#include "protocol/server_message.hpp"
#include "support/catch.hpp"

namespace pond::testing {

TEST_CASE("the WebSocket message size limit is the protocol's", "[net]") {
  CHECK(net::max_received_message_bytes == max_message_bytes);
}

TEST_CASE("an HTTP error body is the protocol's error message", "[net]") {
  const RequestError error(ErrorCode::not_found, "\"caf\xC3\xA9\" \xFF");
  CHECK(net::Response::from_error(error).body == format_error({}, error) + '\n');
}

}  // namespace pond::testing
