#include "cluster/handshake.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <openssl/hmac.h>

#include "base/logging.hpp"
#include "base/random.hpp"
#include "cluster/peer_messages.hpp"
#include "room/access_control.hpp"

namespace pond::cluster {
namespace {

/// Covers the handshake and peer_messages.hpp.
constexpr int peer_protocol_version = 2;
constexpr std::size_t challenge_length = 26;

/// It covers the side and the callee's name, so it cannot be replayed on another connection.
std::string compute_hmac(const std::string& secret, std::string_view side, std::string_view callee_name,
                         std::string_view challenge) {
  const std::string text = fmt::format("{} {} {} {}", peer_protocol_version, side, callee_name, challenge);
  std::array<unsigned char, 32> digest{};
  HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()),
       reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

void check_hmac(const Json& message, const std::string& expected) {
  if (!verify_secret(expected, message.at("proof").get<std::string>())) {
    throw std::runtime_error("HMAC verification failed");
  }
}

Awaitable<Json> receive_message(PeerChannel& channel) {
  return await_value<Json>([&channel](const ResultCallback<Json>& callback) {
    channel.read_handshake_message(
        [callback](const Json& head, auto /*bytes*/) { callback(head); },
        [callback] { callback(RequestError(ErrorCode::moving, "the connection closed")); });
  });
}

Json serialize_request(const PeerRequest& request) {
  if (const auto* forward = std::get_if<ForwardHttpRequest>(&request)) {
    return {{"type", "forward_http"}, {"ip_address", forward->ip_address}};
  }
  const auto& [room, options, client_id] = std::get<OpenRoomRequest>(request);
  return {{"type", "open_room"},
          {"room", room},
          {"client_id", client_id},
          {"create_options", options ? serialize_create_options(*options) : Json()}};
}

PeerRequest parse_request(const Json& object) {
  const std::string type = object.at("type");
  if (type == "forward_http") return ForwardHttpRequest{object.at("ip_address")};
  if (type != "open_room") throw std::runtime_error("unknown request type " + quote_text(type));
  OpenRoomRequest request{object.at("room"), {}, object.at("client_id")};
  const Json& options = object.at("create_options");
  if (!options.is_null()) {
    request.create_options = read_create_options(JsonObjectReader(options, "create_options"));
  }
  return request;
}

}  // namespace

Awaitable<PeerConnection> connect_to_peer(net::ConnectionRegistry& connections, const redis::Peer& peer,
                                          const std::string& secret, const PeerRequest& request) {
  const std::string challenge = generate_token(challenge_length);
  PeerConnection connection{PeerChannel::connect(connections, peer.address,
                                                 fmt::format("GET /cluster?{} HTTP/1.1\r\n\r\n", challenge)),
                            peer.name,
                            {}};
  PeerChannel& channel = *connection.channel;
  RequestError error(ErrorCode::moving, "the server that has this room cannot be reached");
  try {
    const Json hello = co_await receive_message(channel);
    if (const int version = hello.value("version", 1); version != peer_protocol_version) {
      error = {ErrorCode::server_full,
               fmt::format("the room's server has peer protocol version {}, and this one has {}", version,
                           peer_protocol_version)};
      throw std::runtime_error(error.what());
    }
    check_hmac(hello, compute_hmac(secret, "callee", peer.name, challenge));
    channel.send(
        {{"proof", compute_hmac(secret, "caller", peer.name, hello.at("challenge").get<std::string>())},
         {"request", serialize_request(request)}});
    const Json response = co_await receive_message(channel);
    if (!response.contains("error")) {
      connection.response = {{response.at("width"), response.at("height")}, response.at("is_new")};
      co_return connection;
    }
    error = parse_error(response.at("error"));
  } catch (const std::exception& cause) {
    logging::debug("cannot reach a server", {{"address", peer.address}, {"cause", cause.what()}});
  }
  channel.abort();
  throw RequestError(error);
}

Awaitable<std::optional<PeerRequest>> receive_request(PeerChannel& channel, const std::string& challenge,
                                                      const std::string& own_name,
                                                      const std::string& secret) {
  try {
    if (secret.empty()) throw std::runtime_error("the secret has not been read from Redis yet");
    const std::string own_challenge = generate_token(challenge_length);
    channel.send({{"version", peer_protocol_version},
                  {"proof", compute_hmac(secret, "callee", own_name, challenge)},
                  {"challenge", own_challenge}});
    const Json message = co_await receive_message(channel);
    check_hmac(message, compute_hmac(secret, "caller", own_name, own_challenge));
    channel.release_address_permit();
    co_return parse_request(message.at("request"));
  } catch (const std::exception& cause) {
    logging::debug("rejected a peer", {{"cause", cause.what()}});
  }
  channel.abort();
  co_return std::nullopt;
}

void send_response(PeerChannel& channel, const Result<PeerResponse>& response) {
  if (!response) return channel.send({{"error", serialize_error(response.get_error())}});
  channel.send(
      {{"width", response->size.width}, {"height", response->size.height}, {"is_new", response->is_new}});
}

}  // namespace pond::cluster
