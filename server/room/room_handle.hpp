#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "base/result.hpp"
#include "protocol/client_message.hpp"
#include "protocol/room_metadata.hpp"
#include "stream/frame_source.hpp"

namespace pond {

/// Identifies a connection. It is unique within a room.
using PersonId = std::uint64_t;
using SharedMetadata = std::shared_ptr<const RoomMetadata>;

/// A member's identifiers, and callbacks to their connection. Both callbacks are thread-safe.
struct MemberInfo {
  PersonId id = 0;
  std::string visitor_hash;  // empty if it sent no token
  std::string page_id;       // a random ID that the page generates; may be empty
  std::string screen;        // the wall screen's name; may be empty
  TimePoint joined_at;       // of two connections of one page, the later one stays
  std::function<void(const SharedMetadata&)> on_metadata;
  std::function<void(const RequestError&)> disconnect;
};

/// A client message that does not affect the simulation.
using PresenceMessage = std::variant<message::Introduce, message::Pointer, message::Report>;

/// The interface of a local or remote room. Except for `get_frame_source`, call it only on the frame source's
/// thread.
class RoomHandle {
 public:
  virtual ~RoomHandle() = default;

  virtual std::shared_ptr<FrameSource> get_frame_source() = 0;

  virtual void add_member(MemberInfo info) = 0;
  virtual void remove_member(PersonId id) = 0;
  virtual void handle_presence_message(PersonId id, const PresenceMessage& presence_message) = 0;

  /// Applies all `commands` in one tick, and passes that tick to `callback` once they are stored.
  virtual void submit_commands(std::vector<Command> commands, ResultCallback<Tick> callback) = 0;
};

/// A room's handle, and its metadata at the time of the join.
struct JoinResult {
  std::shared_ptr<RoomHandle> room;
  SharedMetadata metadata;
  bool is_new = false;  // the join created the room
};

}  // namespace pond
