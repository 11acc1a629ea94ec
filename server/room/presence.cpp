#include "room/presence.hpp"

#include <algorithm>

#include "protocol/server_message.hpp"
#include "room/access_control.hpp"

namespace pond {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_roster_size = 32;
constexpr Duration roster_delay = 500ms;
constexpr Duration pointer_delay = 100ms;
constexpr Duration roster_idle_timeout = 5s;  // a full roster prefers active members

}  // namespace

Presence::Presence(std::shared_ptr<PondSource> source, std::shared_ptr<const RoomMetadata> metadata)
    : source_(std::move(source)),
      metadata_(std::move(metadata)),
      roster_timer_(source_->get_loop()),
      pointer_timer_(source_->get_loop()) {}

void Presence::add_member(MemberInfo info) {
  const PersonId id = info.id;
  if (!info.page_id.empty()) {
    if (const auto previous = ids_by_page_.find(info.page_id);
        previous != ids_by_page_.end() && previous->second != id) {
      Person& replaced = people_.at(previous->second);
      const RequestError superseded(ErrorCode::conflict, "this page has connected again");
      // A relay that reconnects adds its members again, and some may have moved to another server since.
      if (replaced.info.joined_at > info.joined_at) return info.disconnect(superseded);
      replaced.info.disconnect(superseded);
      replaced.join_count = 1;
      remove_member(previous->second);
    }
    ids_by_page_[info.page_id] = id;
  }
  info.on_metadata(metadata_);
  people_[id].info = std::move(info);
  ++people_[id].join_count;
  member_count_ = people_.size();
  schedule_send(roster_timer_, roster_delay, &Presence::send_roster);
}

void Presence::remove_member(PersonId id) {
  if (!people_.contains(id) || --people_[id].join_count > 0) return;
  const auto person = people_.extract(id);
  member_count_ = people_.size();
  ids_by_page_.erase(person.mapped().info.page_id);
  pending_pointers_.erase(id);
  if (std::erase(roster_ids_, id) > 0) {
    for (auto other = people_.begin(); other != people_.end() && roster_ids_.size() < max_roster_size;
         ++other) {
      add_to_roster(other->first);
    }
  }
  schedule_send(roster_timer_, roster_delay, &Presence::send_roster);
}

void Presence::set_identity(PersonId id, message::Introduce identity) {
  const auto person = people_.find(id);
  if (person == people_.end()) return;
  person->second.identity = std::move(identity);
  add_to_roster(id);
  schedule_send(roster_timer_, roster_delay, &Presence::send_roster);
}

void Presence::set_pointer(PersonId id, message::Pointer pointer) {
  const auto person = people_.find(id);
  if (person == people_.end()) return;
  person->second.last_pointer_time = source_->get_loop().now();
  add_to_roster(id);
  if (std::find(roster_ids_.begin(), roster_ids_.end(), id) == roster_ids_.end()) return;
  pending_pointers_[id] = pointer;
  schedule_send(pointer_timer_, pointer_delay, &Presence::send_pointers);
}

void Presence::set_metadata(std::shared_ptr<const RoomMetadata> metadata) {
  metadata_ = std::move(metadata);
  for (const auto& [id, person] : people_) person.info.on_metadata(metadata_);
}

std::string Presence::get_screen_name(PersonId id) const {
  const auto person = people_.find(id);
  return person == people_.end() ? std::string() : person->second.info.screen;
}

std::string Presence::disconnect_member(PersonId id) {
  const auto person = people_.find(id);
  if (person == people_.end()) throw RequestError(ErrorCode::not_found, "that person is not in this room");
  person->second.info.disconnect(make_banned_error());
  return person->second.info.visitor_hash;
}

/// Adds a member who has an identity, if the roster has a free slot or an idle member to replace.
void Presence::add_to_roster(PersonId id) {
  const Person& person = people_.at(id);
  if (!person.identity || std::find(roster_ids_.begin(), roster_ids_.end(), id) != roster_ids_.end()) return;
  if (roster_ids_.size() == max_roster_size) {
    const auto oldest = std::min_element(roster_ids_.begin(), roster_ids_.end(), [&](PersonId a, PersonId b) {
      return people_.at(a).last_pointer_time < people_.at(b).last_pointer_time;
    });
    if (person.last_pointer_time - people_.at(*oldest).last_pointer_time < roster_idle_timeout) return;
    pending_pointers_.erase(*oldest);
    roster_ids_.erase(oldest);
  }
  roster_ids_.push_back(id);
  schedule_send(roster_timer_, roster_delay, &Presence::send_roster);
}

void Presence::schedule_send(Timer& timer, Duration delay, void (Presence::*send)()) {
  if (timer.is_set()) return;
  timer.set(source_->get_loop().now() + delay, [self = weak_from_this(), send] {
    if (const auto presence = self.lock()) std::invoke(send, *presence);
  });
}

void Presence::send_roster() {
  std::vector<PersonEntry> roster;
  for (const PersonId id : roster_ids_) {
    const message::Introduce& identity = *people_.at(id).identity;
    roster.push_back({id, identity.name, identity.colour});
  }
  source_->broadcast_text(format_people(people_.size(), roster), DeliveryPolicy::latest_only);
}

void Presence::send_pointers() {
  std::vector<PointerEntry> pointers;
  for (const auto& [id, pointer] : std::exchange(pending_pointers_, {})) {
    pointers.push_back({id, pointer.cell});
  }
  source_->broadcast_text(format_pointers(pointers), DeliveryPolicy::droppable);
}

}  // namespace pond
