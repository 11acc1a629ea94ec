#include "room/room.hpp"

namespace pond {

Room::Room(std::string room_name, const std::shared_ptr<LiveSource>& live_source,
           const SharedMetadata& metadata, Task on_members_changed)
    : name(std::move(room_name)),
      source(live_source),
      presence(std::make_shared<Presence>(live_source, metadata)),
      wall(std::make_shared<WallMonitor>(live_source, metadata->wall)),
      on_members_changed_(std::move(on_members_changed)) {
  source->get_tile_quota().reserve_wall_tiles(metadata->wall.get());
}

void Room::add_member(MemberInfo info) {
  presence->add_member(std::move(info));
  on_members_changed_();
}

void Room::remove_member(PersonId id) {
  wall->mark_offline(id);
  presence->remove_member(id);
  on_members_changed_();
}

void Room::handle_presence_message(PersonId id, const PresenceMessage& presence_message) {
  if (const auto* identity = std::get_if<message::Introduce>(&presence_message)) {
    presence->set_identity(id, *identity);
  }
  if (const auto* pointer = std::get_if<message::Pointer>(&presence_message)) {
    presence->set_pointer(id, *pointer);
  }
  if (const auto* report = std::get_if<message::Report>(&presence_message)) {
    wall->record_report(presence->get_screen_name(id), id, *report);
  }
}

void Room::submit_commands(std::vector<Command> commands, ResultCallback<Tick> callback) {
  wall->record_player_commands(commands);
  source->submit(std::move(commands), std::move(callback));
}

void Room::set_metadata(const SharedMetadata& metadata) const {
  source->get_tile_quota().reserve_wall_tiles(metadata->wall.get());
  presence->set_metadata(metadata);
  wall->set_layout(metadata->wall);
}

}  // namespace pond
