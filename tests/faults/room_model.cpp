#include "faults/room_model.hpp"

#include <cmath>

#include <fmt/format.h>

#include "protocol/join_request.hpp"
#include "room/access_control.hpp"
#include "storage/log_reader.hpp"

namespace pond::testing {
namespace {

constexpr double min_command_power = 0.01;
constexpr double power_per_command_id = 1e-6;
constexpr std::size_t max_revoked_secrets = 5;  // each costs a request in every check

void revoke_secret(std::string& secret, std::vector<std::string>& revoked) {
  if (secret.empty()) return;
  if (revoked.size() == max_revoked_secrets) revoked.erase(revoked.begin());
  revoked.push_back(std::exchange(secret, {}));
}

}  // namespace

bool ExpectedRoom::matches(const std::optional<StoredRoom>& stored, bool has_tombstone) const {
  if (!stored) return existence == (has_tombstone ? Existence::deleted : Existence::absent);
  const RoomMetadata metadata = stored->parse_metadata();
  if (!is_present() || metadata.policy != policy || metadata.key_hashes.has_value() != has_owner) {
    return false;
  }
  if (!has_owner) return true;
  return metadata.key_rotation.has_value() == is_rotation_pending &&
         (owner_hash.empty() || owner_hash == metadata.key_hashes->own) &&
         (keys.own.empty() || get_key_role(metadata, keys.own) == Role::own);
}

void ExpectedRoom::close_replay() {
  revoke_secret(replay_id, closed_replay_ids);
}

void ExpectedRoom::revoke_links() {
  close_replay();
  revoke_secret(keys.play, revoked_keys);
  revoke_secret(keys.view, revoked_keys);
  if (history) revoke_secret(history->key, revoked_keys);
  history.reset();
}

void ExpectedRoom::revoke_lost_keys() {
  for (std::string& key : std::exchange(lost_keys, {})) revoke_secret(key, revoked_keys);
}

ExpectedRoom ExpectedRoom::make_deleted(Tombstone tombstone) const {
  ExpectedRoom revoked = *this;
  revoked.revoke_links();
  revoke_secret(revoked.keys.own, revoked.revoked_keys);
  return {.existence = tombstone == Tombstone::keep ? Existence::deleted : Existence::absent,
          .revoked_keys = revoked.revoked_keys,
          .closed_replay_ids = revoked.closed_replay_ids};
}

bool RoomModel::is_closed_to_guests() const {
  return name != main_room_name && std::all_of(states.begin(), states.end(), [](const ExpectedRoom& state) {
           return !state.is_present() || state.get_guest_role() == Role::none;
         });
}

std::string format_test_command(CommandId id) {
  return fmt::format(R"({{"type":"splash","id":{},"x":8,"y":8,"power":{:.6f}}})", id,
                     min_command_power + id * power_per_command_id);
}

std::set<CommandId> read_command_ids(const ByteSource& log) {
  std::set<CommandId> ids;
  LogReader reader(log, "the log");
  while (const auto line = reader.read_line()) {
    const auto* splash = std::get_if<command::Splash>(std::get_if<Command>(&line->entry));
    if (splash == nullptr) continue;
    const auto id =
        static_cast<CommandId>(std::lround((splash->power - min_command_power) / power_per_command_id));
    require_invariant(ids.insert(id).second, fmt::format("command {} is in the log twice", id));
  }
  return ids;
}

}  // namespace pond::testing
