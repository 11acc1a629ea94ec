// For any input, a parser must return or throw its own error type. Accepted input must round-trip and be safe
// to apply. $TARGET selects the parser.
#include <cstdlib>
#include <map>
#include <stdexcept>

#include <nlohmann/json.hpp>

#include "client/server_url.hpp"
#include "cluster/peer_messages.hpp"
#include "codec/decoder.hpp"
#include "net/client_address.hpp"
#include "protocol/client_message.hpp"
#include "protocol/join_request.hpp"
#include "protocol/room_metadata.hpp"
#include "protocol/server_message.hpp"
#include "storage/log_player.hpp"
#include "web/query.hpp"

namespace pond::fuzz {
namespace {

constexpr std::size_t max_cell_count = 128 * 128;  // larger ponds only slow the search

void check_invariant(bool condition) {
  if (!condition) std::abort();
}

/// Empty if `parse` throws an `Error`.
template <class Error = RequestError, class Parse>
auto try_parse(Parse parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error&) {
    return std::nullopt;
  }
}

void fuzz_message(std::string_view text) {
  constexpr Size size{97, 61};
  const ClientMessage message = parse_client_message(text, size);
  if (const auto* error = std::get_if<RequestError>(&message.body)) {
    return check_invariant(Json::accept(format_error(message.id, *error)));
  }
  check_invariant(Json::accept(format_ack(message.id, 0)));
  if (const auto* command = std::get_if<Command>(&message.body)) {
    const LogLine line{0, *command};
    check_invariant(parse_log_line(format_log_line(line), size) == line);
    Pond(PondConfig{size}).run_tick({command, 1});
  }
}

void fuzz_log(std::string_view text) {
  try_parse([&] {
    LogReader reader(make_text_source(std::string(text)), "log");
    try_parse([&] {
      if (reader.get_config().size.get_area() > max_cell_count) return false;
      LogPlayer player(reader, {.work_limit = 200'000});
      for (player.skip_idle_ticks(); !player.is_finished(); player.skip_idle_ticks()) player.run_tick();
      return true;
    });
    while (reader.read_line()) continue;
    return true;
  });
}

/// Recomputes checksums, because no mutated frame would pass them.
void fuzz_frames(std::string_view bytes) {
  codec::ByteSpan remaining(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  try_parse<codec::FrameError>([message = remaining]() mutable { return codec::parse_next_frame(message); });
  codec::Decoder decoder;
  try_parse<codec::FrameError>([&] {
    while (!remaining.empty()) {
      codec::BitReader head(remaining);
      const auto type = static_cast<std::uint8_t>(head.read_bits(8));
      const std::size_t length = head.read_varint();
      remaining = head.get_remaining_bytes();
      const codec::Bytes serialized =
          codec::serialize_frame({codec::FrameKind(type & 3), static_cast<std::uint8_t>(type & ~3),
                                  remaining.first(std::min(length, remaining.size()))});
      remaining = remaining.subspan(std::min(length + 4, remaining.size()));
      codec::ByteSpan message = serialized;
      const codec::Frame frame = codec::parse_next_frame(message);
      if (codec::BitReader body(frame.body);
          frame.kind == codec::FrameKind::key || frame.kind == codec::FrameKind::whole) {
        body.read_varint();
        if (codec::read_viewport(body).rect.get_size().get_area() > max_cell_count) break;
      }
      decoder.decode(frame);
      check_invariant(decoder.get_picture().shade.size() ==
                      decoder.get_picture().view.rect.get_size().get_area());
    }
    return true;
  });
}

/// This also covers the wall layout, which the metadata contains.
void fuzz_metadata(std::string_view text) {
  const auto metadata = try_parse([&] { return parse_room_metadata(text); });
  if (!metadata) return;
  const std::string serialized = format_room_metadata(*metadata);
  check_invariant(format_room_metadata(parse_room_metadata(serialized)) == serialized);
}

void fuzz_url(std::string_view text) {
  try_parse([&] {
    const Json query = web::parse_query(std::string(text));
    return read_join_request(JsonObjectReader(query, "the query"));
  });
  if (const auto tile = try_parse([&] { return parse_tile(text); })) {
    check_invariant(tile->x >= 0 && !tile->empty());
  }

  if (const auto url = try_parse<std::invalid_argument>([&] { return client::parse_socket_url(text); })) {
    // These go into a request's head.
    check_invariant((url->target + url->authority + url->key).find_first_of("\r\n") == std::string::npos);
  }

  try_parse<std::invalid_argument>([&] { return net::IpRangeSet({std::string(text)}); });
  const net::Request request{"GET", "/", {{"x-forwarded-for", std::string(text)}}, "10.0.0.1"};
  check_invariant(
      !net::get_network_prefix(net::get_client_address(request, net::IpRangeSet({"10.0.0.0/8"}))).empty());
}

/// The first line is the head, and the rest is the payload. It is decoded in both directions.
void fuzz_peer_message(std::string_view text) {
  const std::string_view head_text = text.substr(0, text.find('\n'));
  const std::vector<std::uint8_t> payload(text.begin() + head_text.size(), text.end());
  const auto head = try_parse([&] { return parse_json(head_text); });
  if (!head) return;
  const auto check_round_trip = [&](auto decode_head) {
    const auto message = try_parse([&] { return decode_head(*head); });
    if (!message) return;
    const std::string encoded = to_text(cluster::encode_message(*message).head);
    check_invariant(to_text(cluster::encode_message(decode_head(parse_json(encoded))).head) == encoded);
  };
  check_round_trip([](const Json& json) { return cluster::decode_message_to_owner(json, {97, 61}); });
  check_round_trip([&](const Json& json) { return cluster::decode_message_to_relay(json, payload); });
}

using Target = void (*)(std::string_view);

Target select_target() {
  const std::map<std::string_view, Target> targets = {
      {"message", fuzz_message},   {"log", fuzz_log},           {"frames", fuzz_frames},
      {"metadata", fuzz_metadata}, {"peer", fuzz_peer_message}, {"url", fuzz_url}};
  const char* name = std::getenv("TARGET");
  return targets.at(name == nullptr ? "" : name);
}

}  // namespace
}  // namespace pond::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto target = pond::fuzz::select_target();
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
