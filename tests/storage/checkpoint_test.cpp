#include "storage/checkpoint.hpp"

#include <set>

#include "storage/checkpoint_cache.hpp"
#include "storage/file.hpp"
#include "storage/logs.hpp"
#include "support/catch.hpp"
#include "support/project.hpp"

namespace pond::testing {
namespace fs = std::filesystem;
namespace {

std::set<std::string> list_file_names(const fs::path& directory) {
  std::set<std::string> names;
  for (const auto& file : fs::directory_iterator(directory)) names.insert(file.path().filename());
  return names;
}

}  // namespace

TEST_CASE("playback from a checkpoint reaches the same state hash", "[storage]") {
  const Scene scene = make_random_scene({50, 40}, 4, 400);
  const RecordedScene recorded(scene, 100);
  // A download repeats the last hash line, and adds an end line of the same tick.
  const std::string text = recorded.text + format_log_line({399, HashEntry{recorded.hashes[399]}}) +
                           format_log_line({399, EndEntry{}});
  for (const Checkpoint& checkpoint : recorded.checkpoints) {
    auto start = decode_checkpoint(encode_checkpoint(checkpoint.state, checkpoint.position), scene.config,
                                   make_text_source(text));
    REQUIRE(start);
    LogPlayer player(make_log_reader(text), {.verify = true}, std::move(start));
    while (!player.is_finished() && player.get_pond().get_next_tick() < 500) player.run_tick();
    CHECK(player.get_pond().get_last_tick() == 399);
    CHECK(compute_hash(player.get_pond().get_state()) == recorded.hashes[399]);
  }
}

TEST_CASE("a checkpoint that is corrupt, or belongs to another log, is ignored", "[storage]") {
  const Scene scene = make_rain_scene({20, 16}, 20, 0.98, 200);
  const RecordedScene recorded(scene, 100);
  const Checkpoint& checkpoint = recorded.checkpoints[0];
  const std::string intact = encode_checkpoint(checkpoint.state, checkpoint.position);
  const auto is_usable = [&](const std::string& bytes, const std::string& log) {
    return decode_checkpoint(bytes, scene.config, make_text_source(log)).has_value();
  };
  REQUIRE(is_usable(intact, recorded.text));

  for (std::size_t i = 0; i < intact.size(); i += 7) {
    std::string flipped = intact;
    flipped[i] ^= 1;  // Some bits are unused, and leave the state unchanged.
    const auto read = decode_checkpoint(flipped, scene.config, make_text_source(recorded.text));
    const bool is_wrong = read && encode_checkpoint(read->state, read->position) != intact;
    if (is_wrong || is_usable(intact.substr(0, i), recorded.text)) FAIL("byte " << i);
  }
  const std::string log_prefix = recorded.text.substr(0, checkpoint.position.offset);
  CHECK_FALSE(is_usable(intact, log_prefix.substr(0, log_prefix.size() - 9)));
  CHECK_FALSE(is_usable(intact, '\n' + recorded.text));
  CHECK_FALSE(is_usable(intact, RecordedScene(make_rain_scene({20, 16}, 21, 0.98, 200), 100).text));
  CHECK_FALSE(is_usable(intact, log_prefix + format_log_line({99, command::Reset{}})));
  CHECK_FALSE(decode_checkpoint(intact, {{21, 16}}, make_text_source(recorded.text)));
}

TEST_CASE("the checkpoint cache finds the latest usable checkpoint in a range", "[storage]") {
  const TempDirectory temp_directory;
  const Scene scene = make_rain_scene({20, 16}, 20, 0.98, 400);
  const RecordedScene recorded(scene, 100);
  for (const Checkpoint& checkpoint : recorded.checkpoints) {
    CheckpointCache(temp_directory.get_path(), 1 << 20).save("a", checkpoint.state, checkpoint.position);
  }
  CheckpointCache cache(temp_directory.get_path(), 1 << 20);
  const auto found = [&](const std::string& room, Tick after, Tick until) {
    const auto snapshot = cache.find(room, scene.config, make_text_source(recorded.text), after, until);
    return snapshot ? snapshot->state.next_tick : -1;
  };
  CHECK(found("a", 0, 1000) == 400);
  CHECK(found("a", 0, 299) == 200);
  CHECK(found("a", 200, 299) == -1);
  CHECK(found("b", 0, 1000) == -1);

  fs::remove(temp_directory.get_path() / "a.400");
  replace_file(temp_directory.get_path() / "a.300", "rubbish");
  fs::copy_file(temp_directory.get_path() / "a.100", temp_directory.get_path() / "a.200",
                fs::copy_options::overwrite_existing);
  CHECK(found("a", 0, 1000) == 100);
}

TEST_CASE("within their budget, checkpoints cover a history evenly and keep each room's latest",
          "[storage]") {
  const TempDirectory temp_directory;
  const RecordedScene recorded(make_rain_scene({16, 16}, 20, 0.98, 1000), 10);
  constexpr std::uint64_t file_bytes = 4096;
  CheckpointCache cache(temp_directory.get_path(), 11 * file_bytes);
  cache.save("quiet", recorded.checkpoints[0].state, recorded.checkpoints[0].position);
  for (const Checkpoint& checkpoint : recorded.checkpoints) {
    cache.save("busy", checkpoint.state, checkpoint.position);
  }

  const auto names = list_file_names(temp_directory.get_path());
  CHECK(names.size() == 11);
  Tick gap = 0;
  for (Tick tick = 1; tick <= 1000; ++tick) {
    gap = names.contains("busy." + std::to_string(tick)) ? 0 : gap + 1;
    if (gap > 200) FAIL("nothing before tick " << tick);
  }

  CheckpointCache smaller(temp_directory.get_path(), 2 * file_bytes);
  CHECK(list_file_names(temp_directory.get_path()) == std::set<std::string>{"busy.1000", "quiet.10"});
  smaller.remove("busy");
  CHECK(list_file_names(temp_directory.get_path()) == std::set<std::string>{"quiet.10"});
}

}  // namespace pond::testing
