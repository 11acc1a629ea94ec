// The catalog's entries. room_catalog_writes.cpp has what changes the store.
#include "room/room_catalog.hpp"

#include <stdexcept>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "base/logging.hpp"
#include "protocol/join_request.hpp"

namespace pond {

bool RoomCatalog::is_transition_allowed(RoomState from, RoomState to) {
  using State = RoomState;
  // An entry starts as `creating`, `unwritten` or `uncertain`, and can be erased in any state.
  static const std::map<State, std::set<State>> transitions = {
      {State::creating, {State::stored, State::uncertain}},
      {State::unwritten, {State::stored, State::updating, State::deleting}},
      {State::stored, {State::stored, State::updating, State::deleting}},
      {State::updating, {State::stored, State::uncertain}},
      {State::deleting, {State::stored, State::uncertain}},
      {State::uncertain, {State::stored, State::uncertain, State::deleting}},
  };
  return transitions.at(from).contains(to);
}

void RoomCatalog::set_state(Entry& entry, RoomState state) {
  if (!is_transition_allowed(entry.state, state)) {
    throw std::logic_error(fmt::format("the transition from RoomState {} to {} is not allowed",
                                       static_cast<int>(entry.state), static_cast<int>(state)));
  }
  entry.state = state;
  if (is_writing(state)) ++pending_write_count_;
  update_listing(entry);
}

void RoomCatalog::update_listing(const Entry& entry) {
  const bool is_open =
      (entry.state == RoomState::stored || entry.state == RoomState::updating) && entry.config;
  const PublicRoomIndex::Item item{std::string(entry.name), entry.connection_count};
  if (is_open && entry.metadata->policy.visibility == Visibility::public_room)
    return public_rooms_.insert(item);
  public_rooms_.erase(item);
}

void RoomCatalog::register_stored_room(const StoredRoom& stored) {
  {
    const std::lock_guard lock(mutex_);
    if (!entries_.contains(stored.name)) {
      insert_entry(stored.name, {.last_used = loop_.now() - stored.idle_duration});
      return apply_read_back(stored.name, std::optional(stored), {});
    }
    // A promoted Redis replica may lack the last change. An invalid room stays closed until it is
    // unregistered.
    Entry& entry = entries_.at(stored.name);
    if (entry.state != RoomState::stored || !entry.config) return;
    const auto metadata = Result<RoomMetadata>::try_invoke([&] { return stored.parse_metadata(); });
    if (metadata && format_room_metadata(*metadata) == format_room_metadata(*entry.metadata)) return;
    apply_stored(entry, stored);
  }
  observer_.on_room_changed(stored.name);
}

RoomSummary RoomCatalog::describe(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const Entry& entry = find_entry(name);
  check_open(name, entry);
  return {name, entry.config.get_or_throw(), entry.metadata};
}

std::optional<RoomCatalog::RoomState> RoomCatalog::get_state(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(name);
  return found == entries_.end() ? std::nullopt : std::optional(found->second.state);
}

RoomPage RoomCatalog::list_public_rooms(std::size_t offset, std::size_t limit) {
  const std::lock_guard lock(mutex_);
  RoomPage page{public_rooms_.size(), {}};
  for (const auto& [name, connection_count] : public_rooms_.get_page(offset, limit)) {
    const Entry& entry = entries_.at(name);
    page.rooms.push_back({name, *entry.config, entry.metadata, connection_count});
  }
  return page;
}

void RoomCatalog::set_connection_count(const std::string& name, std::size_t count) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end()) return;
  public_rooms_.erase({name, std::exchange(found->second.connection_count, count)});
  update_listing(found->second);
}

std::size_t RoomCatalog::count_rooms() {
  const std::lock_guard lock(mutex_);
  return entries_.size();
}

void RoomCatalog::add_unwritten(const std::string& name, const PondConfig& config) {
  const std::lock_guard lock(mutex_);
  if (entries_.contains(name)) return;
  if (name != main_room_name && store_.is_deleted(name)) throw make_room_deleted_error(name);
  check_name_is_free(name);
  insert_entry(name, {RoomState::unwritten, config, std::make_shared<const RoomMetadata>(), loop_.now()});
}

void RoomCatalog::mark_written(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(name);
  if (found != entries_.end() && found->second.state == RoomState::unwritten) {
    set_state(found->second, RoomState::stored);
  }
}

void RoomCatalog::erase_if_unwritten(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(name);
  if (found != entries_.end() && found->second.state == RoomState::unwritten) {
    erase_entry(name, make_room_not_found_error(name));
  }
}

void RoomCatalog::record_use(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  names_by_last_use_.erase({std::exchange(entry.last_used, loop_.now()), entry.name});
  names_by_last_use_.emplace(entry.last_used, entry.name);
}

void RoomCatalog::enable_cluster_mode() {
  const std::lock_guard lock(mutex_);
  is_cluster_mode_ = true;
}

void RoomCatalog::reserve_name(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (!entries_.contains(name)) reserved_names_.insert(name);
}

bool RoomCatalog::unregister_room(const std::string& name, bool may_erase) {
  const std::lock_guard lock(mutex_);
  reserved_names_.erase(name);
  const auto found = entries_.find(name);
  if (found == entries_.end()) return may_erase;
  found->second.is_unregistered = true;
  if (!may_erase || is_writing(found->second.state)) return false;
  erase_entry(name, make_room_moving_error());
  return true;
}

RoomCatalog::Entry& RoomCatalog::find_entry(const std::string& name) {
  check_room_name(name);
  const auto found = entries_.find(name);
  if (found == entries_.end()) {
    throw store_.is_deleted(name) ? make_room_deleted_error(name) : make_room_not_found_error(name);
  }
  return found->second;
}

void RoomCatalog::check_open(const std::string& name, const Entry& entry) const {
  if (entry.is_unregistered) throw make_room_moving_error();
  const auto make_retry_error = [&](std::string_view cause) {
    return RequestError(ErrorCode::unconfirmed, fmt::format("room {} {}; try again", name, cause));
  };
  switch (entry.state) {
    case RoomState::creating: throw make_retry_error("is being created");
    case RoomState::deleting: throw make_retry_error("is closed while a request to remove it is stored");
    case RoomState::uncertain:
      throw make_retry_error("is closed until its metadata can be read from the store");
    case RoomState::unwritten:
    case RoomState::stored:
    case RoomState::updating: return;
  }
}

void RoomCatalog::check_name_is_free(const std::string& name) const {
  if (const auto found = entries_.find(name); found != entries_.end()) {
    // Such a name may be about to become free, so the error is a temporary one.
    const RoomState state = found->second.state;
    if (state == RoomState::uncertain || state == RoomState::deleting) check_open(name, found->second);
    throw make_name_conflict_error(name);
  }
  if (entries_.size() >= max_rooms_) {
    throw RequestError(ErrorCode::server_full, fmt::format("the server stores at most {} rooms", max_rooms_));
  }
  if (is_cluster_mode_) {
    if (!reserved_names_.contains(name)) throw make_room_moving_error();
    return;
  }
  // Names are directories, which some file systems compare without case.
  const std::string lowercase = boost::to_lower_copy(name);
  if (name != main_room_name && (lowercase == main_room_name || lowercase_names_.contains(lowercase))) {
    throw RequestError(ErrorCode::conflict,
                       fmt::format("the name {} is taken by a room that differs only in case", name));
  }
}

void RoomCatalog::insert_entry(const std::string& name, Entry entry) {
  reserved_names_.erase(name);
  lowercase_names_.insert(boost::to_lower_copy(name));
  if (is_writing(entry.state)) ++pending_write_count_;
  auto& [key, inserted] = *entries_.emplace(name, std::move(entry)).first;
  inserted.name = key;
  names_by_last_use_.emplace(inserted.last_used, key);
}

void RoomCatalog::erase_entry(const std::string& name, const RequestError& reason) {
  const auto entry = entries_.extract(name);
  names_by_last_use_.erase({entry.mapped().last_used, entry.key()});
  public_rooms_.erase({entry.key(), entry.mapped().connection_count});
  lowercase_names_.extract(boost::to_lower_copy(entry.key()));
  for (Change& change : entry.mapped().queued_changes) post_error(std::move(change.callback), reason);
}

void RoomCatalog::apply_stored(Entry& entry, const StoredRoom& stored) {
  const auto metadata = Result<RoomMetadata>::try_invoke([&] { return stored.parse_metadata(); });
  entry.metadata = metadata ? std::make_shared<const RoomMetadata>(*metadata) : nullptr;
  entry.config = Result<PondConfig>::try_invoke([&] {
    metadata.get_or_throw();
    return stored.header.get_or_throw().config;
  });
  set_state(entry, RoomState::stored);
  if (entry.config) return;
  logging::error("a room cannot be opened",
                 {{"room", stored.name}, {"cause", entry.config.get_error().what()}});
}

}  // namespace pond
