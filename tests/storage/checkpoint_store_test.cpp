#include "storage/checkpoint_store.hpp"

#include "protocol/error_helpers.hpp"
#include "storage/checkpoint.hpp"
#include "storage/checkpoint_cache.hpp"
#include "storage/logs.hpp"
#include "storage/recovery.hpp"
#include "storage/timeline_scan.hpp"
#include "support/catch.hpp"
#include "support/project.hpp"

namespace pond::testing {
namespace {

/// A stored log that counts the bytes read from it, and cancels `job` at the read that reaches
/// `cancel_offset`.
struct CachedLog {
  LogSnapshot make_snapshot(std::uint64_t length) {
    const auto read = [this](std::uint64_t offset, std::span<char> buffer) {
      if (offset >= cancel_offset) job->cancel();
      const std::size_t count =
          text.copy(buffer.data(), buffer.size(), std::min<std::size_t>(offset, text.size()));
      read_bytes += count;
      return count;
    };
    return cache.make_snapshot("a", concatenate_bytes(read, length, ""), length);
  }

  std::string text;
  std::uint64_t cancel_offset = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t read_bytes = 0;
  JobPtr job = std::make_shared<Job>();
  TempDirectory directory{};
  CheckpointCache cache{directory.get_path(), 1 << 20};
};

/// A splash in each tick, on lines of 1 kB, without hash lines.
std::string make_padded_log(Tick tick_count) {
  std::string text = small_header;
  for (Tick tick = 0; tick < tick_count; ++tick) {
    text += std::string(950, ' ') + format_log_line({tick, command::Splash{{{9, 9}, {9, 9}}}});
  }
  return text;
}

}  // namespace

TEST_CASE("a cancelled recovery resumes where it stopped, and gives the same state", "[storage]") {
  CachedLog log{make_padded_log(2000)};
  const auto expected_hash =
      compute_hash(*recover_log(log.make_snapshot(log.text.size()), *log.job).room.state);

  log.cancel_offset = log.text.size() * 3 / 4;
  CHECK(capture_error([&] { recover_log(log.make_snapshot(log.text.size()), *log.job); }) ==
        format_error_text(make_cancelled_error()));
  CHECK(log.job->get_progress() > 0.7);

  Job retry;
  log.read_bytes = 0;
  CHECK(compute_hash(*recover_log(log.make_snapshot(log.text.size()), retry).room.state) == expected_hash);
  CHECK(log.read_bytes < log.text.size() / 2);
}

TEST_CASE("a checkpoint between lines is ignored once its log differs", "[storage]") {
  const std::string prefix = small_header + format_log_line({0, command::Rain{.on = true}});
  const std::string text = prefix + format_log_line({100, command::Reset{}});
  LogPlayer player(make_log_reader(text));
  while (player.get_pond().get_next_tick() < 50) player.run_tick();
  const std::string bytes = encode_checkpoint(player.create_checkpoint(), make_text_source(text));
  const auto is_usable = [&](const std::string& log) {
    return decode_checkpoint(bytes, player.get_reader().get_config(), make_text_source(log)).has_value();
  };
  CHECK(is_usable(text));
  CHECK(is_usable(prefix + format_log_line({50, command::Clear{}})));
  CHECK_FALSE(is_usable(prefix + format_log_line({49, command::Clear{}})));
  CHECK_FALSE(is_usable(prefix));
  CHECK_FALSE(is_usable(std::string(text).replace(text.find("\"tick\":0"), 8, "\"tick\":1")));
}

TEST_CASE("a cached timeline equals a complete scan, for the whole log and for a prefix", "[storage]") {
  CachedLog log{make_padded_log(9000)};
  log.cancel_offset = 3'000'000;
  CHECK_THROWS_AS(scan_log(log.make_snapshot(log.text.size()), "a", *log.job), RequestError);
  Job job;
  scan_log(log.make_snapshot(log.text.size()), "a", job);

  const std::size_t length = GENERATE(false, true) ? log.text.find('\n', 5'000'000) + 1 : log.text.size();
  const auto check_scan = [&](bool is_cached) {
    log.read_bytes = 0;
    const LogSummary summary = scan_log(log.make_snapshot(length), "a", job);
    const LogSummary expected = scan_log({make_text_source(log.text.substr(0, length)), length}, "a", job);
    CHECK(format_timeline(summary.timeline) == format_timeline(expected.timeline));
    CHECK(summary.min_work == expected.min_work);
    CHECK((log.read_bytes < timeline_interval_bytes) == is_cached);
  };
  check_scan(true);
  log.text.replace(log.text.find("32"), 2, "33");  // the width: another log under the same name
  check_scan(false);
}

}  // namespace pond::testing
