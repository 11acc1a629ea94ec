#pragma once

#include "room/room_service.hpp"

namespace pond {

/// The rooms of a server that has its store to itself.
class LocalRoomService final : public RoomService {
 public:
  explicit LocalRoomService(RoomManager& rooms) : rooms_(rooms) {}

  Awaitable<JoinResult> join_room(const Requester& requester, const std::string& name,
                                  const std::optional<RoomCreateOptions>& create_options) override;
  Awaitable<RequestForwarder> locate_room(const Requester& requester, const std::string& name,
                                          bool may_create) override;
  Awaitable<RequestForwarder> locate_replay(const Requester& requester, const std::string& id) override;
  Awaitable<> create_room(const Requester& requester, const std::string& name, const RoomMetadata& metadata,
                          const InitialLog& log, bool may_be_duplicate) override;
  Awaitable<std::optional<RoomSummary>> find_room(const std::string& name) override;
  Awaitable<RoomPage> list_public_rooms(std::size_t offset, std::size_t limit) override;
  void accept_peer(net::HttpExchange& exchange, std::string_view challenge) override;

 private:
  RoomManager& rooms_;
};

}  // namespace pond
