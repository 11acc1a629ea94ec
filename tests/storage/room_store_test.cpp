// The `RoomStore` contract. Each test runs on files, and on a real Redis.
#include "protocol/room_metadata.hpp"
#include "redis/redis_server.hpp"
#include "storage/file_store.hpp"
#include "storage/logs.hpp"
#include "support/catch.hpp"

namespace pond::testing {
namespace {

struct FileStoreFixture {
  BlockingStore start(StorageLimits limits = {}) const {
    return BlockingStore(std::make_unique<FileStore>(directory.get_path(), limits));
  }

  TempDirectory directory;
};

struct RedisStoreFixture {
  BlockingStore start(StorageLimits limits = {}) const {
    auto store = std::make_unique<redis::RedisStore>(server.get_url(), limits);
    for (const char* room : {"a", "b"}) claim_room(*store, room);
    return BlockingStore(std::move(store));
  }

  RedisServer server;
};

std::string read_whole_log(const LogSnapshot& log) {
  std::string text(log.length, ' ');
  for (std::size_t offset = 0, count = 1; count > 0; offset += count) {
    count = log.bytes(offset, std::span(text).subspan(offset));
  }
  return text;
}

}  // namespace

TEMPLATE_TEST_CASE("a room's metadata, log and state survive a restart", "[store]", FileStoreFixture,
                   RedisStoreFixture) {
  const TestType fixture;
  const RecordedScene recorded(make_random_scene({50, 40}, 6, 600), 200);
  const Checkpoint& checkpoint = recorded.checkpoints[1];
  const HashEntry hash{recorded.hashes[399]};
  const std::string metadata = format_room_metadata({{Visibility::private_room}, {}, {}});
  const bool keeps_checkpoints = GENERATE(true, false);
  {
    BlockingStore store = fixture.start({.checkpoint_bytes = keeps_checkpoints ? 1'000'000U : 10U});
    REQUIRE(store.open("a")->state == nullptr);
    REQUIRE(store.create(
        "a", metadata,
        recorded.text.substr(0, checkpoint.position.offset - format_log_line({399, hash}).size())));
    store.open("a");
    store->append_hash("a", 399, hash, std::make_shared<PondState>(checkpoint.state), [] {});
    REQUIRE(store.append("a", recorded.text.substr(checkpoint.position.offset)) == "stored");
  }
  BlockingStore store = fixture.start();
  const std::vector<StoredRoom> rooms = store->list();
  REQUIRE(rooms.size() == 1);
  CHECK((rooms[0].name == "a" && rooms[0].metadata == metadata &&
         rooms[0].header->config.size == Size{50, 40}));
  CHECK(compute_hash(*store.open("a")->state) == recorded.hashes[599]);

  const LogSnapshot log = *store.read("a");
  store.append("a", make_splash_line(700));
  CHECK(read_whole_log(log) == recorded.text);
  CHECK(log.find_checkpoint(0, 400).has_value() == keeps_checkpoints);
  CHECK(!log.find_checkpoint(0, 399));
  CHECK(!log.find_checkpoint(400, 600));
}

TEMPLATE_TEST_CASE("a room that was only opened leaves nothing, and a removed one is gone", "[store]",
                   FileStoreFixture, RedisStoreFixture) {
  const TestType fixture;
  {
    BlockingStore store = fixture.start();
    store.open("a");
    store.open("b");
    store.append("b", small_header + make_splash_line(1));
    CHECK(store.remove("b"));
  }
  BlockingStore store = fixture.start();
  CHECK(store->list().empty());
  CHECK(store.open("b")->state == nullptr);
}

TEMPLATE_TEST_CASE("a tombstone lasts until the name is created again", "[store]", FileStoreFixture,
                   RedisStoreFixture) {
  const TestType fixture;
  {
    BlockingStore store = fixture.start();
    REQUIRE(store.create("a", "record", small_header));
    CHECK(format_error_text(store.create("a", "other", small_header).get_error()) ==
          "conflict: the name a is taken");
    CHECK(store.describe("a")->metadata == "record");
    REQUIRE(store.remove("a"));
    CHECK(!store.describe("a"));
  }
  BlockingStore store = fixture.start();
  CHECK(store->list_tombstones() == std::vector<std::string>{"a"});
  REQUIRE(store.create("a", std::nullopt, small_header));
  CHECK(store->list_tombstones().empty());
  CHECK(!store.describe("a")->metadata);
}

TEMPLATE_TEST_CASE("lines past the limit are rejected atomically, and so are those after them", "[store]",
                   FileStoreFixture, RedisStoreFixture) {
  const TestType fixture;
  BlockingStore store = fixture.start({.log_bytes = 4000});
  CHECK(store.append("a", small_header).starts_with("not_stored"));  // it was not opened
  store.open("a");
  store.append("a", small_header);
  CHECK(store.append("a", std::string(4000, '\n')) ==
        "not_stored: the server's recordings have reached their size limit");
  CHECK(store.append("a", make_splash_line(1)).starts_with("not_stored"));

  store.open("a");
  CHECK(store.append("a", make_splash_line(2)) == "stored");
  CHECK(read_whole_log(*store.read("a")) == small_header + make_splash_line(2));

  store.append("a", std::string(3500, '\n'));
  CHECK(wait_until([&] { return store->get_write_error().has_value(); }));
  store.remove("a");
  CHECK(store.wait_until_writable());
}

TEMPLATE_TEST_CASE("an import of many megabytes is stored atomically", "[store]", FileStoreFixture,
                   RedisStoreFixture) {
  const TestType fixture;
  BlockingStore store = fixture.start({.log_bytes = 12'000'000});
  const auto make_chunk = [](int number) {
    return number == 0 ? small_header : make_splash_line(number) + std::string(700'000, ' ') + '\n';
  };
  const auto import_room = [&](const std::string& room, int chunk_count) {
    const auto next = [&make_chunk, chunk_count, next_index = 0]() mutable {
      return next_index < chunk_count ? make_chunk(next_index++) : "";
    };
    return sync_wait<Result<>>([&](auto callback) { store->create(room, {{}, next}, callback); });
  };
  CHECK(!import_room("b", 20));
  CHECK(store->list().empty());
  CHECK(import_room("a", 14));

  std::string expected;
  for (int number = 0; number < 14; ++number) expected += make_chunk(number);
  CHECK(store.open("a")->state->next_tick == 14);
  CHECK((read_whole_log(*store.read("a")) == expected));
}

}  // namespace pond::testing
