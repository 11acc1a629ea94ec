#include "net/client_address.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>

#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/asio/ip/address.hpp>
#include <boost/asio/ip/network_v4.hpp>
#include <boost/asio/ip/network_v6.hpp>

namespace pond::net {
namespace {

namespace ip = boost::asio::ip;

/// Maps IPv4 into IPv6, as a dual-stack socket does.
std::optional<ip::address_v6> parse_address(std::string_view text) {
  boost::system::error_code error;
  const ip::address address = ip::make_address(text, error);
  if (error) return std::nullopt;
  return address.is_v4() ? ip::make_address_v6(ip::v4_mapped, address.to_v4()) : address.to_v6();
}

/// Some proxies write `1.2.3.4:5678` or `[::1]:5678`.
std::string strip_port(const std::string& hop) {
  if (hop.starts_with('[')) return hop.substr(1, hop.find(']') - 1);
  return hop.find(':') == hop.rfind(':') ? hop.substr(0, hop.find(':')) : hop;
}

std::string to_byte_string(const ip::address_v6& address) {
  const auto bytes = address.to_bytes();
  return {bytes.begin(), bytes.end()};
}

std::optional<std::pair<std::string, std::string>> parse_range(const std::string& text) {
  if (const auto single = parse_address(text)) {
    return std::pair(to_byte_string(*single), to_byte_string(*single));
  }
  boost::system::error_code error;
  if (const auto network = ip::make_network_v4(text, error); !error) {
    return std::pair(to_byte_string(ip::make_address_v6(ip::v4_mapped, network.network())),
                     to_byte_string(ip::make_address_v6(ip::v4_mapped, network.broadcast())));
  }
  const auto network = ip::make_network_v6(text, error);
  if (error) return std::nullopt;
  auto last = network.network().to_bytes();
  for (unsigned bit = network.prefix_length(); bit < 128; ++bit) {
    last.at(bit / 8) |= static_cast<unsigned char>(0x80U >> (bit % 8));
  }
  return std::pair(to_byte_string(network.network()), to_byte_string(ip::address_v6(last)));
}

}  // namespace

IpRangeSet::IpRangeSet(const std::vector<std::string>& entries) {
  for (const std::string& entry : entries) {
    const auto range = parse_range(entry);
    if (!range) {
      throw std::invalid_argument(quote_text(entry) +
                                  " is not an address or a CIDR range such as 10.0.0.0/8");
    }
    ranges_.push_back(*range);
  }
}

bool IpRangeSet::contains(std::string_view address) const {
  const auto parsed = parse_address(address);
  return parsed &&
         std::any_of(ranges_.begin(), ranges_.end(), [bytes = to_byte_string(*parsed)](const auto& range) {
           return range.first <= bytes && bytes <= range.second;
         });
}

std::string get_client_address(const Request& request, const IpRangeSet& trusted_proxies) {
  std::vector<std::string> chain;
  for (const auto& [name, value] : request.headers) {
    if (name != "x-forwarded-for") continue;
    std::vector<std::string> hops;
    boost::split(hops, value, [](char c) { return c == ','; });
    for (const std::string& hop : hops) chain.push_back(strip_port(boost::trim_copy(hop)));
  }
  // Reads from the end, because the client can forge the first entries.
  std::string address = request.peer;
  for (; trusted_proxies.contains(address) && !chain.empty() && parse_address(chain.back());
       chain.pop_back()) {
    address = chain.back();
  }
  return address;
}

std::string get_network_prefix(std::string_view address) {
  const auto parsed = parse_address(address);
  if (!parsed) return {};
  if (parsed->is_v4_mapped()) return ip::make_address_v4(ip::v4_mapped, *parsed).to_string();
  return ip::network_v6(*parsed, 64).canonical().to_string();
}

bool has_proxy_indicators(const Request& request) {
  // By default nginx adds no header, but it uses HTTP/1.0.
  return request.is_forwarded || request.is_http_1_0 ||
         std::any_of(request.headers.begin(), request.headers.end(), [](const auto& header) {
           const std::string& name = header.first;
           return name.starts_with("x-forwarded-") || name == "forwarded" || name == "x-real-ip" ||
                  name == "via";
         });
}

}  // namespace pond::net
