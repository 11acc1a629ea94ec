#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <nlohmann/json.hpp>

#include "base/result.hpp"
#include "protocol/join_request.hpp"
#include "protocol/json.hpp"
#include "room/room_handle.hpp"
#include "stream/frame_source.hpp"

/// The messages between a `Relay` and the server that owns its room. An incompatible change needs a new
/// version in the peer handshake.
namespace pond::cluster {

using ByteSpan = std::span<const std::uint8_t>;

/// Identifies a subscription. A relay never reuses one, so it can discard the events of an earlier one.
using ViewId = std::uint64_t;

namespace to_owner {

struct Heartbeat {
  ServerTime sent_time{};  // on the relay's clock
};

/// Answered by the current `Metadata`, if it changed, and then by `JoinResponse`.
struct Join {
  std::string key_hash;
};

/// The serializable fields of `MemberInfo`.
struct AddMember {
  PersonId person_id = 0;
  std::string visitor_hash;
  std::string page_id;
  std::string screen;
  std::chrono::nanoseconds age{};  // time since it joined
};

struct RemoveMember {
  PersonId person_id = 0;
};

struct Presence {
  PersonId person_id = 0;
  PresenceMessage message;
};

struct SubmitCommands {
  std::uint64_t request_id = 0;
  std::vector<Command> commands;
};

struct Subscribe {
  ViewId view_id = 0;
  Rect view;
  SubscriptionMode mode;
};

struct Unsubscribe {
  ViewId view_id = 0;
};

using Message =
    std::variant<Heartbeat, Join, AddMember, RemoveMember, Presence, SubmitCommands, Subscribe, Unsubscribe>;

}  // namespace to_owner

namespace to_relay {

struct HeartbeatResponse {
  ServerTime sent_time{};  // copied from the `Heartbeat`
  ServerTime owner_time{};
  double load_progress = 0;
};

struct Metadata {
  SharedMetadata metadata;
};

/// Answers the oldest unanswered `Join`.
struct JoinResponse {};

struct DisconnectMember {
  PersonId person_id = 0;
  RequestError error;
};

struct CommandResult {
  std::uint64_t request_id = 0;
  Result<Tick> tick;
};

struct RoomClosed {
  RequestError error;
};

struct ViewEvent {
  ViewId view_id = 0;
  StreamEvent event;
};

using Message = std::variant<HeartbeatResponse, Metadata, JoinResponse, DisconnectMember, CommandResult,
                             RoomClosed, ViewEvent>;

}  // namespace to_relay

/// The arguments of `PeerChannel::send`. `bytes` points into the message that was encoded.
struct EncodedMessage {
  Json head;
  ByteSpan bytes;
};

EncodedMessage encode_message(const to_owner::Message& message);
EncodedMessage encode_message(const to_relay::Message& message);

/// Each throws `RequestError` for an unknown type, or a missing or invalid field.
to_owner::Message decode_message_to_owner(const Json& head, Size pond_size);
to_relay::Message decode_message_to_relay(const Json& head, ByteSpan bytes);

Json serialize_error(const RequestError& error);

/// Returns the error that `object` describes. Throws `RequestError` if `object` is invalid.
RequestError parse_error(const Json& object);

/// The inverse of `read_create_options`.
Json serialize_create_options(const RoomCreateOptions& options);

}  // namespace pond::cluster
