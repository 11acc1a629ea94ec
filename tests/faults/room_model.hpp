#pragma once

#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "storage/room_store.hpp"

namespace pond::testing {

/// Identifies one command in a whole simulation.
using CommandId = int;

/// What a history key must open.
struct HistoryGrant {
  std::string key;
  std::string last_tick;
  std::set<CommandId> commands;
};

/// One state that a room may be in, with the secrets that its owner holds in that state.
struct ExpectedRoom {
  enum class Existence { absent, deleted, present };

  bool is_present() const { return existence == Existence::present; }
  Role get_guest_role() const {
    return policy.visibility == Visibility::private_room ? Role::none : policy.guests;
  }

  /// Whether the metadata of `stored`, or its absence, is that of this state.
  bool matches(const std::optional<StoredRoom>& stored, bool has_tombstone) const;

  // Each moves secrets to the list of revoked ones.
  void close_replay();
  void revoke_links();  // all but the owner's key
  void revoke_lost_keys();

  ExpectedRoom make_deleted(Tombstone tombstone) const;

  Existence existence = Existence::absent;
  bool has_owner = false;
  AccessPolicy policy{};
  RoomKeys keys{};                       // those that the client has received
  std::string owner_hash{};              // the metadata's; empty until it has been read
  bool is_rotation_pending = false;      // keys were issued, and none has been used
  std::vector<std::string> lost_keys{};  // issued in responses that were discarded
  std::optional<HistoryGrant> history{};
  std::string replay_id{};
  std::set<CommandId> commands{};              // each is in the log exactly once
  std::set<CommandId> unconfirmed_commands{};  // each is in the log at most once
  std::vector<std::string> revoked_keys{};     // oldest first, including history keys
  std::vector<std::string> closed_replay_ids{};
};

/// The states that a room may be in. There are several after a request whose effect is unknown.
struct RoomModel {
  /// Between steps there is exactly one state.
  ExpectedRoom& get_state() { return states.front(); }

  /// Whether every state denies a client that has no key.
  bool is_closed_to_guests() const;

  std::string name;
  std::vector<ExpectedRoom> states{1};

  /// A read-back failed, and the room has not been open since. Redis answers for a name that has no room, so
  /// no request shows whether the server has repeated the read-back yet.
  bool may_await_read_back = false;
};

/// Throws `message` unless `condition` holds.
inline void require_invariant(bool condition, const std::string& message) {
  if (!condition) throw std::logic_error(message);
}

/// Returns a splash whose power encodes `id`.
std::string format_test_command(CommandId id);

/// Throws if the log is damaged, or holds a command twice.
std::set<CommandId> read_command_ids(const ByteSource& log);

}  // namespace pond::testing
