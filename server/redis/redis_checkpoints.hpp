#pragma once

#include <atomic>

#include "base/random.hpp"
#include "redis/server_registration.hpp"
#include "storage/checkpoint_store.hpp"

namespace pond::redis {

/// A `CheckpointStore` in Redis, with at most 64 entries in a series. A failed read throws a `RequestError`.
class RedisCheckpoints final : public CheckpointStore {
 public:
  RedisCheckpoints(const ServerRegistration& registration, Connection& connection, std::uint64_t budget_bytes)
      : registration_(registration), connection_(connection), budget_bytes_(budget_bytes) {}

  void write_entry(const std::string& series, const Entry& entry, const std::string& client_id) override;
  std::optional<Entry> read_entry(const std::string& series, std::int64_t after, std::int64_t until) override;

 private:
  Reply call_script(std::string action, const std::string& series, ScriptArguments arguments);

  const ServerRegistration& registration_;
  Connection& connection_;
  std::uint64_t budget_bytes_;
  const std::uint64_t client_hash_seed_ = generate_random_bits();  // keeps IP addresses out of Redis
  std::atomic<std::uint64_t> upload_count_ = 0;
};

}  // namespace pond::redis
