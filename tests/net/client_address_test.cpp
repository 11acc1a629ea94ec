#include "net/client_address.hpp"

#include "support/catch.hpp"

namespace pond::testing {

TEST_CASE("an IpRangeSet matches IPv4 and IPv6 addresses and CIDR ranges", "[net]") {
  const net::IpRangeSet set({"10.1.2.3/16", "192.0.2.7", "2001:db8::/33"});
  for (const char* inside :
       {"10.1.0.0", "10.1.255.255", "::ffff:10.1.0.9", "192.0.2.7", "2001:db8:7fff::1"}) {
    CHECK(set.contains(inside));
  }
  for (const char* outside : {"10.2.0.0", "10.0.255.255", "192.0.2.8", "2001:db8:8000::", "", "nginx"}) {
    CHECK(!set.contains(outside));
  }
  for (const char* invalid : {"nginx", "10.0.0.0/33", "10.0.0/8", "::/129"}) {
    CHECK_THROWS_AS(net::IpRangeSet({invalid}), std::invalid_argument);
  }
}

TEST_CASE("X-Forwarded-For entries are used only if a trusted proxy added them", "[net]") {
  const auto get_address = [](const char* peer, const std::vector<std::string>& headers) {
    net::Request request{"GET", "/", {}, peer};
    for (const std::string& value : headers) request.headers.emplace_back("x-forwarded-for", value);
    return net::get_client_address(request, net::IpRangeSet({"10.0.0.0/8"}));
  };
  CHECK(get_address("192.0.2.1", {"127.0.0.1"}) == "192.0.2.1");
  CHECK(get_address("10.0.0.1", {}) == "10.0.0.1");
  CHECK(get_address("10.0.0.1", {"127.0.0.1, 192.0.2.1"}) == "192.0.2.1");
  CHECK(get_address("10.0.0.1", {"127.0.0.1", "192.0.2.1 , 10.0.0.2"}) == "192.0.2.1");
  CHECK(get_address("10.0.0.1", {"192.0.2.1:4711"}) == "192.0.2.1");
  CHECK(get_address("10.0.0.1", {"[2001:db8::1]:4711"}) == "2001:db8::1");
  CHECK(get_address("10.0.0.1", {"2001:db8::1"}) == "2001:db8::1");
  CHECK(get_address("10.0.0.1", {"192.0.2.1, unknown"}) == "10.0.0.1");
}

TEST_CASE("a network prefix is an IPv4 address or an IPv6 /64", "[net]") {
  CHECK(net::get_network_prefix("::ffff:192.0.2.1") == net::get_network_prefix("192.0.2.1"));
  CHECK(net::get_network_prefix("192.0.2.2") != net::get_network_prefix("192.0.2.1"));
  CHECK(net::get_network_prefix("2001:db8::1") == net::get_network_prefix("2001:db8::ffff:0:0:2"));
  CHECK(net::get_network_prefix("2001:db8::1") != net::get_network_prefix("2001:db8:0:1::1"));
}

}  // namespace pond::testing
