// Replaying, seeking in and reopening long logs.
#include <future>
#include <random>

#include <fmt/format.h>
#include <malloc.h>

#include "bench/bench.hpp"
#include "codec/decoder.hpp"
#include "codec/whole_picture.hpp"
#include "room/recorder.hpp"
#include "scenes/scene.hpp"
#include "storage/file_store.hpp"
#include "storage/replay_index.hpp"
#include "support/project.hpp"

namespace pond::bench {
namespace {

namespace fs = std::filesystem;
using testing::Scene;

constexpr Tick minute = 60 * ticks_per_second;
constexpr Tick hour = 60 * minute;
constexpr Tick day = 24 * hour;

template <class T, class Call>
T wait_for_result(Call call) {
  const auto promise = std::make_shared<std::promise<Result<T>>>();
  call([promise](const Result<T>& result) { promise->set_value(result); });
  const Result<T> result = promise->get_future().get();
  if (!result) throw RequestError(result.get_error());
  return *result;
}

/// Records a room as the server does, but at full speed.
class RecordedRoom {
 public:
  /// `log_prefix` holds log lines that leave the pond in its initial state at tick `start`.
  explicit RecordedRoom(const PondConfig& config, Tick start = 0, const std::string& log_prefix = {})
      : pond_(config), recorder_(*store_, "room", format_log_header(config) + log_prefix, pond_, 0) {
    wait_for_result<RecoveredRoom>(
        [&](auto callback) { store_->open("room", std::make_shared<Job>(), callback); });
    pond_.skip_to(start);
  }

  void run_tick(std::span<const Command> commands) {
    const TickResult tick_result = pond_.run_tick(commands);
    if (!commands.empty()) recorder_.append_commands(pond_, commands, [](const Result<>& /*stored*/) {});
    recorder_.on_tick(pond_, tick_result);
  }

  /// Loops `scene` for `ticks` ticks.
  void run_scene(const Scene& scene, Tick ticks) {
    for (Tick i = 0; i < ticks; ++i) run_tick(scene.ticks[i % std::ssize(scene.ticks)]);
  }

  LogSnapshot read_log() {
    return wait_for_result<LogSnapshot>([&](auto callback) { recorder_.read(pond_, callback); });
  }

  /// Closes the store without a final checkpoint.
  void crash() { store_.reset(); }

  const Pond& get_pond() const { return pond_; }
  const fs::path& get_directory() const { return temp_directory_.get_path(); }

 private:
  testing::TempDirectory temp_directory_;
  std::optional<FileStore> store_{std::in_place, temp_directory_.get_path(), StorageLimits{}};
  Pond pond_;
  Recorder recorder_;
};

double to_megabytes(std::uint64_t bytes) {
  return static_cast<double>(bytes) / 1e6;
}

std::size_t get_heap_bytes() {
  const auto heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

void add_replay_row(Table& table, const std::string& name, const Scene& scene, Tick length) {
  RecordedRoom room(scene.config);
  room.run_scene(scene, length);
  const LogSnapshot log = room.read_log();
  room.crash();  // stops the store's threads, which would disturb the timing

  const std::size_t heap_before = get_heap_bytes();
  std::size_t heap_peak = 0;
  LogPlayer player(LogReader(log.bytes, name), {.verify = true});
  const double seconds = measure_seconds([&] {
    while (!player.is_finished()) {
      if (player.run_tick().tick % 600 == 0) heap_peak = std::max(heap_peak, get_heap_bytes());
    }
  });
  check_condition(player.get_checked_hash_count() > 0, "the log verifies");
  const double speed = static_cast<double>(length) / ticks_per_second / seconds;
  table.add({name, fmt::format("{:.2f}", to_megabytes(log.length)), fmt::format("{:.0f}", speed),
             fmt::format("{:.1f}", to_megabytes(heap_peak - heap_before)),
             format_target_status(speed >= 500)});
}

void time_replays() {
  Table table({"480x270 log", "MB", "times real time", "peak heap, MB", "at least 500 times"});
  const Scene party = testing::load_scene("party");
  add_replay_row(table, "party, 1 minute", party, minute);
  add_replay_row(table, "party, 1 hour", party, hour);
  add_replay_row(table, "maze, 10 minutes", testing::load_scene("maze"), 10 * minute);
  add_replay_row(table, "600 drops per second, 10 minutes",
                 testing::make_rain_scene({480, 270}, 600, 0.994, minute), 10 * minute);
  table.print();
}

void add_seek_row(Table& table, const std::string& name, const LogSnapshot& recording,
                  const Pond& final_pond) {
  Job job;
  std::optional<ReplayIndex> replay;
  const double open_seconds =
      measure_seconds([&] { replay.emplace(recording, name, ReplayIndex::OversizePolicy::reject, job); });
  check_condition(
      compute_hash(replay->create_player_at(final_pond.get_last_tick(), job).get_pond().get_state()) ==
          compute_hash(final_pond.get_state()),
      "a seek to the end gives the recorded state");

  std::mt19937 random(1);
  std::vector<double> times(100);
  for (double& milliseconds : times) {
    const auto tick = static_cast<Tick>(random() % hour);
    codec::Decoder decoder;
    milliseconds = 1000 * measure_seconds([&] {
                     Picture picture;
                     shade_picture(replay->create_player_at(tick, job).get_pond(),
                                   Rect::from_size(final_pond.get_size()), picture);
                     const codec::Bytes frame = codec::encode_whole(picture);
                     codec::ByteSpan message = frame;
                     decoder.decode(codec::parse_next_frame(message));
                   });
    check_condition(decoder.get_picture().tick == tick, "a seek returns the requested tick");
  }
  const double max_milliseconds = compute_percentile(times, 1);
  table.add({name, fmt::format("{:.1f}", open_seconds), fmt::format("{:.0f}", compute_percentile(times, 0.5)),
             fmt::format("{:.0f}", max_milliseconds), format_target_status(max_milliseconds <= 200)});
}

void time_seeks() {
  const Scene party = testing::load_scene("party");
  RecordedRoom room(party.config);
  room.run_scene(party, hour);
  const LogSnapshot history = room.read_log();
  Table table({"an hour of party", "opening, s", "median seek, ms", "max of 100, ms", "within 200 ms"});
  add_seek_row(table, "a room's history", history, room.get_pond());
  add_seek_row(table, "uploaded", {history.bytes, history.length}, room.get_pond());
  table.print();
}

/// Ten splashes per second for a day. It ends with `clear`, so its final state is known without simulation.
std::string generate_day_log() {
  std::string lines;
  for (int tick = 0; tick < day; tick += 6) {
    const Point cell{tick % 479, tick % 269};
    lines += format_log_line({tick, command::Splash{{cell, cell}}});
  }
  return lines + format_log_line({day - 1, command::Clear{}});
}

void time_reopening() {
  const Scene party = testing::load_scene("party");
  const std::string log_prefix = generate_day_log();
  std::vector<double> times;
  std::uint64_t log_bytes = 0;
  for (Tick after = 2 * minute; after < 4 * minute; after += minute / 6) {  // covers one checkpoint interval
    RecordedRoom room(party.config, day, log_prefix);
    room.run_scene(party, after);
    const Command last = command::Pause{true};
    room.run_tick({&last, 1});
    log_bytes = room.read_log().length;
    room.crash();

    RecoveredRoom recovered;
    std::optional<FileStore> store;
    times.push_back(1000 * measure_seconds([&] {
                      store.emplace(room.get_directory(), StorageLimits{}).list();
                      recovered = wait_for_result<RecoveredRoom>(
                          [&](auto callback) { store->open("room", std::make_shared<Job>(), callback); });
                    }));
    check_condition(compute_hash(*recovered.state) == compute_hash(room.get_pond().get_state()),
                    "the recovered state has the same hash");
  }
  Table table({"a day-old log, MB", "median reopening, ms", "max of 12, ms", "under a second"});
  table.add({fmt::format("{:.0f}", to_megabytes(log_bytes)),
             fmt::format("{:.0f}", compute_percentile(times, 0.5)),
             fmt::format("{:.0f}", compute_percentile(times, 1)),
             format_target_status(compute_percentile(times, 1) < 1000)});
  table.print();
}

void measure_log_growth() {
  Table table({"a wall with rain, 480x270", "log, bytes per day"});
  for (const Tick age : {day, 365 * day}) {
    RecordedRoom room({}, age);
    const Command rain = command::Rain{.on = true};
    room.run_tick({&rain, 1});
    const std::uint64_t before = room.read_log().length;
    for (Tick i = 0; i < hour; ++i) room.run_tick({});
    table.add(
        {fmt::format("on day {}", age / day + 1), std::to_string(24 * (room.read_log().length - before))});
  }
  table.print();
}

const Section replay_section("replay", "Replaying a log on one core", time_replays);
const Section seek_section("seek", "Seeking in an hour's log", time_seeks);
const Section reopen_section("reopen", "Reopening a room after a crash", time_reopening);
const Section disk_section("disk", "Log growth per day", measure_log_growth);

}  // namespace
}  // namespace pond::bench
