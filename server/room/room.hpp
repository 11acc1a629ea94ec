#pragma once

#include <memory>
#include <string>

#include "room/live_source.hpp"
#include "room/presence.hpp"
#include "room/room_handle.hpp"
#include "room/wall_monitor.hpp"

namespace pond {

/// A room that runs on this server. Use its components only on its loop's thread.
class Room final : public RoomHandle {
 public:
  Room(std::string room_name, const std::shared_ptr<LiveSource>& live_source, const SharedMetadata& metadata,
       Task on_members_changed);

  std::shared_ptr<FrameSource> get_frame_source() override { return source; }
  void add_member(MemberInfo info) override;
  void remove_member(PersonId id) override;
  void handle_presence_message(PersonId id, const PresenceMessage& presence_message) override;
  void submit_commands(std::vector<Command> commands, ResultCallback<Tick> callback) override;

  /// Passes changed metadata to the members and the wall monitor.
  void set_metadata(const SharedMetadata& metadata) const;

  EventLoop& get_loop() const { return source->get_loop(); }

  /// Runs `inspector(pond)` on the room's thread, and passes the result to `callback`. For `request`, see
  /// `LiveSource::inspect`. Thread-safe.
  template <class Inspector, class T>
  void inspect(Inspector inspector, ResultCallback<T> callback, const JobPtr& request = nullptr) const {
    get_loop().post([live = source, inspector, request, callback = std::move(callback)] {
      live->inspect(
          [inspector, callback](const Result<const Pond*>& pond) {
            callback(Result<T>::try_invoke([&] { return inspector(*pond.get_or_throw()); }));
          },
          request);
    });
  }

  const std::string name;
  const std::shared_ptr<LiveSource> source;
  const std::shared_ptr<Presence> presence;
  const std::shared_ptr<WallMonitor> wall;

 private:
  Task on_members_changed_;
};

}  // namespace pond
