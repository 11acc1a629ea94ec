#include "redis/redis_server.hpp"
#include "storage/logs.hpp"
#include "support/catch.hpp"

namespace pond::testing {

TEST_CASE("a room has one owner, and only that one can change it", "[redis]") {
  const RedisServer server;
  BlockingStore first(std::make_unique<redis::RedisStore>(server.get_url(), StorageLimits{}));
  BlockingStore second(std::make_unique<redis::RedisStore>(server.get_url(), StorageLimits{}));
  auto& owner = dynamic_cast<redis::RedisStore&>(*first);
  auto& other_store = dynamic_cast<redis::RedisStore&>(*second);
  CHECK(claim_room(owner, "a") == owner.get_registration().get_name());
  CHECK(claim_room(other_store, "a") == owner.get_registration().get_name());
  first.open("a");
  first.append("a", small_header);
  CHECK(!second.open("a"));
  CHECK(!second.remove("a"));

  // The registration expires without the owner noticing, as for a suspended process.
  redis::Connection(server.get_url(), std::chrono::seconds(5))
      .call(owner.get_registration().make_script_arguments("deregister"));
  CHECK(claim_room(other_store, "a") == other_store.get_registration().get_name());
  second.open("a");
  CHECK(first.append("a", make_splash_line(1)) == "not_stored: the room has moved to another server");
  CHECK(second.append("a", make_splash_line(2)) == "stored");

  CHECK(wait_until([&] { return owner.get_registration().get_term() == 2; }));
  CHECK(claim_room(owner, "a") == other_store.get_registration().get_name());
}

TEST_CASE("an append from an earlier epoch is rejected, even from the owner", "[redis]") {
  const RedisServer server;
  redis::RedisStore store(server.get_url(), {});
  redis::Connection direct(server.get_url(), std::chrono::seconds(5));
  claim_room(store, "a");
  const auto open = [&] {
    return direct.call(store.get_registration().make_script_arguments("open", "a")).items.at(0).number;
  };
  const auto append = [&](std::int64_t epoch) {
    direct.call(store.get_registration().make_script_arguments(
        "append", "a", {std::to_string(epoch), "0", small_header, "9999"}));
  };
  const std::int64_t earlier = open();
  const std::int64_t later = open();
  CHECK(later > earlier);
  CHECK_THROWS_AS(append(earlier), RequestError);
  CHECK_NOTHROW(append(later));
}

TEST_CASE("a write that arrives after its room was read back on a newer connection is rejected", "[redis]") {
  const RedisServer server;
  BlockingStore store(std::make_unique<redis::RedisStore>(server.get_url(), StorageLimits{}));
  auto& owner = dynamic_cast<redis::RedisStore&>(*store);
  claim_room(owner, "a");
  REQUIRE(store.create("a", "old", small_header));

  // Its number is 1, as that of the store's first connection is.
  redis::Connection delayed(server.get_url(), std::chrono::seconds(5));
  server.run_command("CLIENT KILL TYPE normal");
  CHECK(store.describe("a")->metadata == "old");
  CHECK_THROWS_WITH(
      delayed.call(owner.get_registration().make_script_arguments("save_metadata", "a", {"late", "0"})),
      "the call arrived after its timeout");
  CHECK(store.describe("a")->metadata == "old");
}

TEST_CASE("a reader of a deleted room never sees a later room of that name", "[redis]") {
  const RedisServer server;
  BlockingStore store(std::make_unique<redis::RedisStore>(server.get_url(), StorageLimits{}));
  auto& owner = dynamic_cast<redis::RedisStore&>(*store);
  claim_room(owner, "a");
  store.create("a", std::nullopt, small_header);
  store.open("a");
  const LogSnapshot log = *store.read("a");
  store.remove("a");
  claim_room(owner, "a");
  REQUIRE(store.create("a", "private", small_header));
  std::string text(10, ' ');
  CHECK_THROWS_WITH(log.bytes(0, text), "room a was deleted");
}

TEST_CASE("Redis keeps only the newest tombstones", "[redis]") {
  const RedisServer server;
  redis::RedisStore store(server.get_url(), {});
  for (const char* room : {"c", "b", "a"}) {
    claim_room(store, room);
    sync_wait<Result<redis::Reply>>([&](auto callback) {
      store.send("remove", room, {"2"}, callback);
    }).get_or_throw();
  }
  CHECK(store.list_tombstones() == std::vector<std::string>{"b", "a"});
}

TEST_CASE("a Redis URL is parsed with credentials, IPv6 host and defaults", "[redis]") {
  const redis::Url full = redis::parse_url("redis://pond:p%40ss@[::1]:7000/3");
  CHECK((full.user == "pond" && full.password == "p@ss" && full.host == "::1" && full.port == 7000 &&
         full.database == "3"));
  CHECK(redis::parse_url("redis://:secret@cache/").to_string() == "cache:6379");
  for (const char* bad : {"cache:6379", "http://cache", "rediss://cache", "redis://", "redis://cache/x",
                          "redis://cache:99999"}) {
    CHECK_THROWS_AS(redis::parse_url(bad), std::invalid_argument);
  }
}

}  // namespace pond::testing
