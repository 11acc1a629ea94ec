#pragma once

#include <memory>

#include "room/room_handle.hpp"
#include "web/request_context.hpp"

namespace pond::web {

/// One connection's membership of a room. It keeps the room loaded, counts among its people, and re-evaluates
/// its role whenever the metadata changes. On the connection's thread; it posts to the room's.
class RoomMember : public std::enable_shared_from_this<RoomMember> {
 public:
  struct Callbacks {
    Task on_metadata;  // after `join`, and after each change that leaves the client a role
    std::function<void(const RequestError&)> disconnect;
  };

  /// Throws unless the client may view the room.
  RoomMember(const RequestContext& context, JoinResult joined, Callbacks callbacks);
  ~RoomMember();

  /// Adds the client to the room's people. Call it once.
  void join(const std::string& page_id = {}, const std::string& screen = {});
  void send_presence_message(const PresenceMessage& message) const;

  /// `callback` gets the command's tick once it is stored, on any thread.
  void submit_command(Command command, ResultCallback<Tick> callback) const;

  PersonId get_id() const { return id_; }
  Role get_role() const { return role_; }
  bool has_valid_key() const { return has_valid_key_; }
  const RoomMetadata& get_metadata() const { return *metadata_; }

 private:
  void apply_metadata(SharedMetadata metadata);

  EventLoop& loop_;
  std::shared_ptr<RoomHandle> room_;
  EventLoop& room_loop_;
  Credentials credentials_;
  Callbacks callbacks_;
  PersonId id_;
  SharedMetadata metadata_;
  Role role_;
  bool has_valid_key_;
};

}  // namespace pond::web
