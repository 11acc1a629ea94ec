#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "protocol/client_message.hpp"
#include "protocol/room_metadata.hpp"
#include "room/room_handle.hpp"
#include "stream/pond_source.hpp"

namespace pond {

/// A room's members and their pointers. For any member count, each viewer gets at most 2 rosters and 10
/// pointer lists per second, of bounded size. Use it only on the room's thread.
class Presence : public std::enable_shared_from_this<Presence> {
 public:
  Presence(std::shared_ptr<PondSource> source, std::shared_ptr<const RoomMetadata> metadata);

  /// Adds a member. Of two members with the same `page_id`, the one that joined earlier is disconnected.
  void add_member(MemberInfo info);
  void remove_member(PersonId id);
  void set_identity(PersonId id, message::Introduce identity);
  void set_pointer(PersonId id, message::Pointer pointer);
  /// Passes `metadata` to all current and future members.
  void set_metadata(std::shared_ptr<const RoomMetadata> metadata);

  /// Disconnects a member as banned, and returns their visitor token's hash. Throws if `id` is unknown.
  std::string disconnect_member(PersonId id);

  /// Returns the member's wall screen name, or an empty string if `id` is not a screen.
  std::string get_screen_name(PersonId id) const;

  /// Thread-safe.
  std::size_t get_member_count() const { return member_count_; }

 private:
  struct Person {
    MemberInfo info;
    std::optional<message::Introduce> identity;
    TimePoint last_pointer_time;
    int join_count = 0;  // a relay's new channel may add the member before its old one has closed
  };

  void add_to_roster(PersonId id);
  void schedule_send(Timer& timer, Duration delay, void (Presence::*send)());
  void send_roster();
  void send_pointers();

  std::shared_ptr<PondSource> source_;
  std::shared_ptr<const RoomMetadata> metadata_;
  std::map<PersonId, Person> people_;
  std::atomic<std::size_t> member_count_ = 0;
  std::map<std::string, PersonId> ids_by_page_;
  std::vector<PersonId> roster_ids_;
  std::map<PersonId, message::Pointer> pending_pointers_;  // since pointers were last sent
  Timer roster_timer_;
  Timer pointer_timer_;
};

}  // namespace pond
