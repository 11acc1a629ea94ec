#include "client/room_client.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "protocol/json_fields.hpp"
#include "protocol/server_message.hpp"

namespace pond::client {
namespace {

// A room without checkpoints replays its whole log before it sends `hello`.
constexpr std::chrono::seconds join_timeout{120};

// The protocol allows 333 ms. One `seen` message then acknowledges 20 small deltas.
constexpr std::chrono::milliseconds ack_delay{325};
constexpr std::size_t max_delayed_ack_bytes = 16 << 10;

constexpr std::size_t max_error_bytes = 4096;

/// Replaces control characters, so that a server cannot send escape sequences to the terminal.
std::string read_printable_text(const JsonField& field) {
  std::string text(field.read_string(max_error_bytes));
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return text;
}

}  // namespace

ClientError parse_error_message(const Json& error) {
  const JsonObjectReader fields(error, "an error");
  return {read_printable_text(fields["message"]), read_printable_text(fields["code"])};
}

ClientError parse_error_or(std::string_view body, ClientError fallback) {
  try {
    return parse_error_message(parse_json(body));
  } catch (const RequestError&) {
    return fallback;  // for example, a proxy's error page
  }
}

RoomClient::RoomClient(Connector& connector, const ServerUrl& url, RoomListener& listener)
    : loop_(connector),
      listener_(&listener),
      hello_timer_(connector),
      ack_timer_(connector),
      socket_(connector.connect(url, *this)) {
  hello_timer_.set(loop_.now() + join_timeout, [this] {
    fail({fmt::format("the room did not open in {} seconds", join_timeout.count()), {}});
  });
}

void RoomClient::disconnect() {
  listener_ = nullptr;
  hello_timer_.cancel();
  ack_timer_.cancel();
  socket_->close();
}

void RoomClient::on_text(std::string_view text) {
  try {
    const Json message = parse_json(text);
    const JsonObjectReader fields(message, "a message");
    const std::string_view type = fields["type"].read_string(text.size());
    last_error_ = type == "error" ? std::optional(parse_error_message(message)) : std::nullopt;
    if (!has_joined_) {
      if (last_error_) return fail(*last_error_);
      fields["protocol"].read_int({protocol_version, protocol_version});
      has_joined_ = true;
      hello_timer_.cancel();
    }
    listener_->on_message(type, message);
  } catch (const RequestError& error) {
    fail({fmt::format("this is not a pond server of the same version: {}", error.what()), {}});
  }
}

void RoomClient::on_binary(std::span<const std::uint8_t> message) {
  last_error_.reset();
  frame_bytes_ += message.size();
  bool can_delay_ack = message.size() <= max_delayed_ack_bytes;
  try {
    do {
      const codec::Frame frame = codec::parse_next_frame(message);
      can_delay_ack = can_delay_ack && frame.kind == codec::FrameKind::delta && message.empty();
      listener_->on_frame(frame);
      if (listener_ == nullptr) return;
    } while (!message.empty());
  } catch (const codec::FrameError& error) {
    return fail(
        {fmt::format("the server sent a damaged frame: {}", error.what()), std::string(invalid_frame_code)});
  }
  ++binary_message_count_;
  if (!can_delay_ack) return send_ack();
  if (ack_timer_.is_set()) return;
  ack_timer_.set(loop_.now() + ack_delay, [this] { send_ack(); });
}

void RoomClient::on_end(const CloseInfo& close_info) {
  constexpr int try_again_later = 1013;
  const ClientError fallback{close_info.reason,
                             close_info.close_code == try_again_later ? "server_full" : ""};
  fail(parse_error_or(close_info.body, last_error_.value_or(fallback)));
}

void RoomClient::send_ack() {
  ack_timer_.cancel();
  send(fmt::format(R"({{"type":"seen","count":{}}})", binary_message_count_));
}

void RoomClient::fail(const ClientError& error) {
  RoomListener* listener = listener_;
  disconnect();
  if (listener != nullptr) listener->on_failure(error);
}

}  // namespace pond::client
