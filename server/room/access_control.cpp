#include "room/access_control.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>

#include "base/random.hpp"

namespace pond {
namespace {

constexpr std::size_t key_length = 32;  // 160 bits for an owner's; 128 for those derived from it

bool is_equal_in_constant_time(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

/// The prefix makes the result differ from the stored hash of `key`. Changing it invalidates existing keys.
std::string derive_child_key(std::string_view key) {
  return hash_secret(fmt::format("lesser key of {}", key)).substr(0, key_length);
}

bool is_banned(const RoomMetadata& metadata, const Credentials& credentials) {
  if (credentials.visitor.empty() || metadata.banned_visitor_hashes.empty()) return false;
  const std::string hash = hash_secret(credentials.visitor);
  return std::find(metadata.banned_visitor_hashes.begin(), metadata.banned_visitor_hashes.end(), hash) !=
         metadata.banned_visitor_hashes.end();
}

Role find_role(const RoomKeys& hashes, std::string_view hash) {
  if (is_equal_in_constant_time(hash, hashes.own)) return Role::own;
  if (is_equal_in_constant_time(hash, hashes.play)) return Role::play;
  return is_equal_in_constant_time(hash, hashes.view) ? Role::view : Role::none;
}

/// Returns the set of valid key hashes that contains `hash`, or null.
const RoomKeys* find_key_set(const RoomMetadata& metadata, std::string_view hash) {
  if (!metadata.key_hashes || hash.empty()) return nullptr;
  if (find_role(*metadata.key_hashes, hash) != Role::none) return &*metadata.key_hashes;
  if (!metadata.key_rotation) return nullptr;
  for (const RoomKeys& hashes : metadata.key_rotation->earlier_key_hashes) {
    if (find_role(hashes, hash) != Role::none) return &hashes;
  }
  return nullptr;
}

}  // namespace

std::string generate_owner_key() {
  return generate_token(key_length);
}

std::string derive_room_name(std::string_view owner_key) {
  constexpr std::size_t name_length = 16;
  const std::string digits = hash_secret(fmt::format("room name of {}", owner_key));
  std::string name;
  for (std::size_t i = 0; i < name_length; ++i) {
    name += token_alphabet[std::stoul(digits.substr(2 * i, 2), nullptr, 16) % token_alphabet.size()];
  }
  return name;
}

RoomKeys derive_keys(Role role, std::string_view key) {
  RoomKeys keys;
  if (role == Role::own) keys.own = key;
  if (role >= Role::play) keys.play = role == Role::play ? key : derive_child_key(keys.own);
  if (role >= Role::view) keys.view = role == Role::view ? key : derive_child_key(keys.play);
  return keys;
}

RoomKeys hash_keys(const RoomKeys& keys) {
  return {hash_secret(keys.own), hash_secret(keys.play), hash_secret(keys.view)};
}

std::string hash_secret(std::string_view secret) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(secret.data()), secret.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

bool verify_secret(std::string_view secret, std::string_view offered) {
  return !secret.empty() && is_equal_in_constant_time(hash_secret(secret), hash_secret(offered));
}

Role get_key_role(const RoomMetadata& metadata, std::string_view key) {
  if (!metadata.key_hashes || key.empty()) return Role::none;
  const std::string hash = hash_secret(key);
  if (const RoomKeys* hashes = find_key_set(metadata, hash)) return find_role(*hashes, hash);
  const bool is_previous_owner =
      metadata.key_rotation && is_equal_in_constant_time(hash, metadata.key_rotation->previous_owner_hash);
  return is_previous_owner ? Role::own : Role::none;
}

std::string hash_key(const Credentials& credentials) {
  return credentials.key.empty() ? "" : hash_secret(credentials.key);
}

void begin_key_rotation(RoomMetadata& metadata, std::string_view owner_key) {
  if (metadata.key_rotation) {  // a repeated request: the owner may have received either response
    auto& earlier = metadata.key_rotation->earlier_key_hashes;
    if (earlier.size() == max_earlier_key_sets) earlier.erase(earlier.begin());
    earlier.push_back(*metadata.key_hashes);
  } else {
    metadata.key_rotation = {metadata.key_hashes->own, {}};
  }
  metadata.key_hashes = hash_keys(derive_keys(Role::own, owner_key));
}

bool finish_key_rotation(RoomMetadata& metadata, std::string_view key_hash) {
  const RoomKeys* used = metadata.key_rotation ? find_key_set(metadata, key_hash) : nullptr;
  if (used == nullptr) return false;
  metadata.key_hashes = *used;
  metadata.key_rotation.reset();
  return true;
}

// The proposed keys grant no new access, because a key is not disclosed until it is stored.
RoomMetadata make_interim_metadata(const RoomMetadata& stored, const RoomMetadata& proposed) {
  RoomMetadata interim = proposed;
  interim.policy = {std::max(stored.policy.visibility, proposed.policy.visibility),
                    std::min(stored.policy.guests, proposed.policy.guests),
                    stored.policy.locked || proposed.policy.locked};
  interim.wall = stored.wall;
  return interim;
}

bool revokes_viewing(const RoomMetadata& before, const RoomMetadata& after) {
  const bool became_private = after.policy.visibility == Visibility::private_room &&
                              before.policy.visibility != Visibility::private_room;
  const bool has_ended_rotation = before.key_rotation && !after.key_rotation;
  return became_private || has_ended_rotation || before.key_hashes != after.key_hashes ||
         before.banned_visitor_hashes != after.banned_visitor_hashes;
}

void check_not_banned(const RoomMetadata& metadata, const Credentials& credentials) {
  if (is_banned(metadata, credentials)) throw make_banned_error();
}

Role get_role(const RoomMetadata& metadata, const Credentials& credentials) {
  const Role key_role = get_key_role(metadata, credentials.key);
  if (key_role != Role::own && is_banned(metadata, credentials)) return Role::none;
  if (key_role != Role::none) return key_role;
  return metadata.policy.visibility == Visibility::private_room ? Role::none : metadata.policy.guests;
}

Role require_role(Role required_role, const RoomMetadata& metadata, const Credentials& credentials) {
  const Role role = get_role(metadata, credentials);
  if (role >= required_role) return role;
  check_not_banned(metadata, credentials);
  const auto reason = [&]() -> std::string {
    if (!metadata.key_hashes) return "this room has no owner, since it was created by a visit";
    if (!credentials.key.empty() && get_key_role(metadata, credentials.key) == Role::none) {
      return make_key_revoked_error().what();
    }
    if (role == Role::none) return "this room is private; ask its owner for a link";
    return fmt::format("this requires the role {}, but your role is {}", get_name(required_role),
                       get_name(role));
  };
  throw RequestError(ErrorCode::forbidden, reason());
}

void check_command_allowed(const Command& command, Role role, const AccessPolicy& policy) {
  if (role < Role::play) throw RequestError(ErrorCode::forbidden, "you can only watch this room");
  const bool is_allowed_when_locked = std::holds_alternative<command::Splash>(command) ||
                                      std::holds_alternative<command::Island>(command) ||
                                      std::holds_alternative<command::Mask>(command);
  if (policy.locked && role != Role::own && !is_allowed_when_locked) {
    throw RequestError(ErrorCode::forbidden, "the owner has locked this room's settings");
  }
}

}  // namespace pond
