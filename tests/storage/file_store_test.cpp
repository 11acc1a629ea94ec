#include "storage/file_store.hpp"

#include <csignal>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/error_helpers.hpp"
#include "protocol/room_metadata.hpp"
#include "storage/blocking_store.hpp"
#include "storage/logs.hpp"
#include "support/catch.hpp"
#include "support/project.hpp"

namespace {

std::atomic<int> fsync_count = 0;
std::atomic<bool> is_fsync_blocked = false;
std::atomic<int> flush_errno = 0;      // for the watched inode
std::atomic<ino_t> watched_inode = 0;  // reset to 0 when it is flushed

}  // namespace

/// Overrides the C library's `fsync`, so that tests can count, block and fail flushes.
extern "C" int fsync(int descriptor) {  // NOLINT(readability-inconsistent-declaration-parameter-name)
  ++fsync_count;
  is_fsync_blocked.wait(true);
  struct stat status {};
  if (fstat(descriptor, &status) != 0 || status.st_ino != watched_inode) return fdatasync(descriptor);
  if (const int error = flush_errno) {
    errno = error;
    return -1;
  }
  watched_inode = 0;
  return fdatasync(descriptor);
}

namespace pond::testing {
namespace fs = std::filesystem;
namespace {

class BlockingFileStore : public BlockingStore {
 public:
  explicit BlockingFileStore(const fs::path& directory, StorageLimits limits = {})
      : BlockingStore(std::make_unique<FileStore>(directory, limits)) {}
};

/// Limits this process's file size to `bytes` until destruction.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    std::signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() { setrlimit(RLIMIT_FSIZE, &before_); }

 private:
  rlimit before_{};
};

fs::path get_log_path(const TempDirectory& temp_directory, const std::string& room = "a") {
  return temp_directory.get_path() / "rooms" / room / "log.jsonl";
}

void watch_fsync(const fs::path& path) {
  struct stat status {};
  REQUIRE(stat(path.c_str(), &status) == 0);
  watched_inode = status.st_ino;
}

void write_log(const TempDirectory& temp_directory, const std::string& text, const std::string& room = "a") {
  fs::create_directories(get_log_path(temp_directory, room).parent_path());
  replace_file(get_log_path(temp_directory, room), text);
}

}  // namespace

TEST_CASE("recovery gives the same state with a valid, a corrupt or no checkpoint", "[storage]") {
  const TempDirectory temp_directory;
  const RecordedScene recorded(make_random_scene({50, 40}, 6, 600), 200);
  const Checkpoint& checkpoint = recorded.checkpoints[1];
  const HashEntry hash{recorded.hashes[399]};
  {
    BlockingFileStore store(temp_directory.get_path());
    REQUIRE(store.open("a")->state == nullptr);
    store.append("a",
                 recorded.text.substr(0, checkpoint.position.offset - format_log_line({399, hash}).size()));
    store->append_hash("a", 399, hash, std::make_shared<PondState>(checkpoint.state), [] {});
    store.append("a", recorded.text.substr(checkpoint.position.offset));
  }
  REQUIRE(read_file(get_log_path(temp_directory)) == recorded.text);

  const auto measure_recovery_work = [&] {
    const RecoveredRoom room = *BlockingFileStore(temp_directory.get_path()).open("a");
    CHECK(room.state->next_tick == 600);
    CHECK(compute_hash(*room.state) == recorded.hashes[599]);
    return room.work_since_checkpoint;
  };
  const WorkUnits with_checkpoint = measure_recovery_work();
  fs::resize_file(temp_directory.get_path() / "checkpoints/a.400", 50);
  const WorkUnits with_damaged = measure_recovery_work();
  fs::remove_all(temp_directory.get_path() / "checkpoints");
  CHECK(measure_recovery_work() == with_damaged);
  CHECK(with_checkpoint < with_damaged);
}

TEST_CASE("appending works after a truncated line, zeros, an end line or a missing newline", "[storage]") {
  const TempDirectory temp_directory;
  const std::string start = small_header + make_splash_line(3);
  write_log(temp_directory,
            GENERATE_COPY(start + R"({"tick":4,"type":"splash","x":1,"y":1,"from":[2,2],"power":0.12345)",
                          start + std::string(5000, '\0'), start + format_log_line({5, EndEntry{}}),
                          start.substr(0, start.size() - 1)));
  BlockingFileStore store(temp_directory.get_path());
  REQUIRE(store.open("a"));
  const LogSnapshot before = *store.read("a");
  CHECK(store.append("a", make_splash_line(9)) == "stored");
  CHECK(read_file(get_log_path(temp_directory)) == start + make_splash_line(9));
  CHECK(before.length == start.size());
}

TEST_CASE("an invalid log is reported and left unchanged, and other rooms work", "[storage]") {
  const TempDirectory temp_directory;
  const std::string damaged = small_header + "{\"tick\":1,\"type\":\"pause\"}\n" + make_splash_line(2);
  write_log(temp_directory, damaged);
  write_log(temp_directory, small_header, "b");
  replace_file(get_temporary_path(get_log_path(temp_directory, "b")), "half an import");

  BlockingFileStore store(temp_directory.get_path());
  CHECK(store->list().size() == 2);
  CHECK_FALSE(fs::exists(get_temporary_path(get_log_path(temp_directory, "b"))));
  CHECK(format_error_text(store.open("a").get_error()) ==
        "bad_log: rooms/a/log.jsonl:2: on is missing; it must be true or false");
  CHECK(store.append("a", make_splash_line(9)).starts_with("not_stored"));
  CHECK(read_file(get_log_path(temp_directory)) == damaged);
  CHECK(store.open("b"));
}

TEST_CASE("at the size limit lines are rejected atomically, until a room is deleted", "[storage]") {
  const TempDirectory temp_directory;
  write_log(temp_directory, small_header + std::string(3000, '\n'), "old");
  BlockingFileStore store(temp_directory.get_path(), {.log_bytes = 4000});
  store.open("a");
  std::string stored = small_header;
  REQUIRE(store.append("a", stored) == "stored");
  for (; !store->get_write_error(); stored += make_splash_line(1)) {
    REQUIRE(store.append("a", make_splash_line(1)) == "stored");
  }

  CHECK(store.append("a", make_splash_line(2)) == "stored");  // it was applied before the rejections began
  CHECK(store.append("a", std::string(1000, '\n')) ==
        "not_stored: the server's recordings have reached their size limit");
  CHECK(store.append("a", "\n").starts_with("not_stored"));
  CHECK(read_file(get_log_path(temp_directory)) == stored + make_splash_line(2));

  if (GENERATE(true, false)) {
    CHECK(store.remove("old"));
  } else {
    fs::remove_all(temp_directory.get_path() / "rooms/old");
  }
  CHECK(store.wait_until_writable());
  store.open("a");
  CHECK(store.append("a", make_splash_line(3)) == "stored");
}

TEST_CASE("a write that fails half-way leaves nothing, and the store recovers", "[storage]") {
  const TempDirectory temp_directory;
  write_log(temp_directory, small_header);
  BlockingFileStore store(temp_directory.get_path());
  store.open("a");
  std::optional<FileSizeLimit> limit(small_header.size() + 10);
  const std::string response = store.append("a", make_splash_line(1));
  const bool had_error = store->get_write_error().has_value();
  limit.reset();

  CHECK(response == "not_stored: the server cannot use its disk: File too large");
  CHECK(had_error);
  CHECK(read_file(get_log_path(temp_directory)) == small_header);
  CHECK(store.wait_until_writable());
  CHECK(store.append("a", make_splash_line(2))
            .starts_with("not_stored"));  // the state included the lost splash
  store.open("a");
  CHECK(store.append("a", make_splash_line(2)) == "stored");
}

TEST_CASE("lines are flushed periodically, and a blocked fsync delays no append, even in a new room",
          "[storage]") {
  const TempDirectory temp_directory;
  write_log(temp_directory, small_header);
  BlockingFileStore store(temp_directory.get_path());
  store.open("a");
  const int initial_fsync_count = fsync_count;
  is_fsync_blocked = true;
  store.append("a", make_splash_line(1));
  CHECK(wait_until([&] { return fsync_count > initial_fsync_count; }));

  std::atomic<int> response_count = 0;
  const auto count = [&](const Result<>& result) { response_count += result ? 1 : 0; };
  store->append("a", make_splash_line(2), count);
  store.open("new");
  store->remove("other", Tombstone::keep, [](const Result<>& /*removed*/) {});
  store->append("new", small_header, count);
  CHECK(wait_until([&] { return response_count == 2; }));
  is_fsync_blocked = false;
  is_fsync_blocked.notify_all();
  store->finish();
}

TEST_CASE("after a failed flush, commands are rejected until that log has been flushed", "[storage]") {
  const TempDirectory temp_directory;
  write_log(temp_directory, small_header);
  BlockingFileStore store(temp_directory.get_path());
  store.open("a");
  watch_fsync(get_log_path(temp_directory));
  flush_errno = EIO;
  store.append("a", make_splash_line(1));
  const bool has_failed = wait_until([&] { return store->get_write_error().has_value(); });
  const int initial_fsync_count = fsync_count;
  const bool has_retried = wait_until([&] { return fsync_count > initial_fsync_count + 1; });
  const auto error = store->get_write_error();
  flush_errno = 0;

  REQUIRE((has_failed && has_retried && error));
  CHECK(format_error_text(*error) == "not_stored: the server cannot use its disk: Input/output error");
  CHECK(store.wait_until_writable());
  CHECK(watched_inode == 0);
  CHECK(read_file(get_log_path(temp_directory)) == small_header + make_splash_line(1));
}

TEST_CASE("deleting a room whose log cannot be flushed clears the write error", "[storage]") {
  const TempDirectory temp_directory;
  write_log(temp_directory, small_header);
  const File keeps_inode_in_use(get_log_path(temp_directory), O_RDONLY);
  BlockingFileStore store(temp_directory.get_path());
  store.open("a");
  watch_fsync(get_log_path(temp_directory));
  flush_errno = EIO;
  store.append("a", make_splash_line(1));
  CHECK(wait_until([&] { return store->get_write_error().has_value(); }));
  CHECK(store.remove("a"));
  CHECK(store.wait_until_writable());
  flush_errno = 0;
}

TEST_CASE("a removal and its tombstone are flushed before they are confirmed", "[storage]") {
  const TempDirectory temp_directory;
  write_log(temp_directory, small_header);
  fs::create_directory(temp_directory.get_path() / "deleted");
  BlockingFileStore store(temp_directory.get_path());
  watch_fsync(temp_directory.get_path() / GENERATE("rooms", "deleted"));
  REQUIRE(store.remove("a"));
  CHECK(watched_inode == 0);
}

TEST_CASE("commands are rejected while one write has taken over 5 s", "[storage]") {
  const TempDirectory temp_directory;
  std::atomic<TimePoint> now = TimePoint();
  FileStore store(temp_directory.get_path(), {}, [&] { return now.load(); });
  const auto error = sync_wait<std::optional<RequestError>>([&](auto callback) {
    store.append("a", small_header, [&, callback](const Result<>& /*on the writer's thread*/) {
      now = TimePoint(std::chrono::seconds(6));
      callback(store.get_write_error());
    });
  });
  CHECK(format_error_text(error.value()) ==
        "not_stored: the server's disk is too slow: a write has taken over 5 s, or over 33554432 bytes are "
        "queued");
  CHECK(wait_until([&] { return !store.get_write_error(); }));
}

TEST_CASE("only the newest tombstones are kept", "[storage]") {
  const TempDirectory temp_directory;
  {
    TombstoneDirectory tombstones(temp_directory.get_path(), 2);
    for (const char* room : {"a", "b", "a", "c"}) tombstones.add(room);
    CHECK(tombstones.list() == std::vector<std::string>{"a", "c"});
  }
  CHECK(TombstoneDirectory(temp_directory.get_path(), 2).list() == std::vector<std::string>{"a", "c"});
}

TEST_CASE("metadata without a log gets a tombstone", "[storage]") {
  const TempDirectory temp_directory;
  write_log(temp_directory, "");
  replace_file(temp_directory.get_path() / "rooms/a/room.json",
               format_room_metadata({{Visibility::private_room}, {}, {}}));
  CHECK(BlockingFileStore(temp_directory.get_path())->is_deleted("a"));
}

TEST_CASE("an empty log, as a crash may leave, counts as absent", "[storage]") {
  const TempDirectory temp_directory;
  write_log(temp_directory, "");
  BlockingFileStore store(temp_directory.get_path());
  CHECK(store->list().empty());
  CHECK(store.open("a")->state == nullptr);
  CHECK(store.append("a", small_header) == "stored");
  CHECK(store->list().size() == 1);
}

TEST_CASE("a data directory is locked by one store at a time", "[storage]") {
  const TempDirectory temp_directory;
  {
    const FileStore first(temp_directory.get_path(), {});
    CHECK_THROWS_WITH(FileStore(temp_directory.get_path(), {}),
                      "another pond server is using " + temp_directory.get_path().string() +
                          "; stop it, or choose another directory with --data");
  }
  CHECK_NOTHROW(FileStore(temp_directory.get_path(), {}));
}

}  // namespace pond::testing
