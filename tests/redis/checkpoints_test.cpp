#include "redis/redis_server.hpp"
#include "storage/blocking_store.hpp"
#include "storage/checkpoint_store.hpp"
#include "storage/logs.hpp"
#include "support/catch.hpp"

namespace pond::testing {

TEST_CASE("Redis keeps a checkpoint of layout 1 until 64 newer ones cover the history evenly", "[redis]") {
  const RedisServer server;
  auto redis_store = std::make_unique<redis::RedisStore>(server.get_url(), StorageLimits{});
  claim_room(*redis_store, "a");
  BlockingStore store(std::move(redis_store));
  store.open("a");
  REQUIRE(store.append("a", small_header) == "stored");
  CheckpointStore& checkpoints = *store.read("a")->checkpoints;

  server.run_command("MSET pond:checkpoint:a old pond:checkpoint_bytes 3");
  CHECK(checkpoints.read_entry("a", 0, 1000).value().bytes == "old");

  constexpr std::int64_t spacing = std::int64_t{1} << 40;
  for (int index = 1; index <= 256; ++index)
    checkpoints.write_entry("a", {index * spacing, "new"}, "192.0.2.1");
  CHECK(server.run_command("GET pond:checkpoint_bytes") == std::to_string(3 * 64));
  CHECK(checkpoints.read_entry("a", 0, 256 * spacing).value().position == 256 * spacing);
  CHECK(!checkpoints.read_entry("a", 0, spacing - 1));
  for (int index = 0; index < 256; index += 8) {
    CHECK(checkpoints.read_entry("a", index * spacing, (index + 8) * spacing).has_value());
  }
  CHECK(server.run_command("KEYS *192.0.2.1*").empty());
}

}  // namespace pond::testing
