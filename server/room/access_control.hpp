#pragma once

#include <string>
#include <string_view>

#include "protocol/room_metadata.hpp"
#include "sim/command.hpp"

/// Keys, roles and permission checks: see docs/sharing.md. The functions have no shared state.
namespace pond {

/// The secrets that a client sends. Either may be empty.
struct Credentials {
  std::string key;
  std::string visitor;  // a token that the browser generates and stores; bans refer to it
};

/// Generates an owner key with 160 random bits.
std::string generate_owner_key();

/// Derives an unguessable 80-bit room name that does not reveal `owner_key`.
std::string derive_room_name(std::string_view owner_key);

/// Returns the keys for `role` and all lower roles, given the key for `role`. Each derives from the one
/// above, so a key's holder can be shown the lower roles' links although only hashes are stored.
RoomKeys derive_keys(Role role, std::string_view key);

/// Applies `hash_secret` to each key.
RoomKeys hash_keys(const RoomKeys& keys);

/// Returns the SHA-256 hash in hexadecimal. Secrets are long and random, so a fast hash is sufficient.
std::string hash_secret(std::string_view secret);

/// Whether `secret` is not empty and equals `offered`. Compares in constant time.
bool verify_secret(std::string_view secret, std::string_view offered);

/// Returns the role that `key` alone grants. Compares in constant time.
Role get_key_role(const RoomMetadata& metadata, std::string_view key);

/// Returns the effective role, given the key, the bans and the access policy.
Role get_role(const RoomMetadata& metadata, const Credentials& credentials);

/// Returns the hash of `credentials.key`, or an empty string if there is no key.
std::string hash_key(const Credentials& credentials);

/// Replaces the keys with those that derive from `owner_key`. The previous owner's key works until
/// `finish_key_rotation`, because the response with the new one may be lost.
void begin_key_rotation(RoomMetadata& metadata, std::string_view owner_key);

/// If the current rotation issued the key with `key_hash`, revokes all other key sets and returns true.
bool finish_key_rotation(RoomMetadata& metadata, std::string_view key_hash);

/// Returns the metadata that applies while it is unknown whether `proposed` has replaced `stored`: the
/// stricter policy, and the proposed keys and bans.
RoomMetadata make_interim_metadata(const RoomMetadata& stored, const RoomMetadata& proposed);

/// Whether someone who could view the room under `before` may be unable to under `after`.
bool revokes_viewing(const RoomMetadata& before, const RoomMetadata& after);

inline RequestError make_key_revoked_error() {
  return {ErrorCode::forbidden, "that key is not valid for this room; its links may have been replaced"};
}

/// Throws a `RequestError` if the owner has banned this visitor.
void check_not_banned(const RoomMetadata& metadata, const Credentials& credentials);

inline RequestError make_banned_error() {
  return {ErrorCode::forbidden, "the owner removed you from this room"};
}

/// Returns the effective role. Throws a `RequestError` with the reason if it is below `required_role`.
Role require_role(Role required_role, const RoomMetadata& metadata, const Credentials& credentials);

/// Throws a `RequestError` if `role` may not send `command` under `policy`.
void check_command_allowed(const Command& command, Role role, const AccessPolicy& policy);

}  // namespace pond
