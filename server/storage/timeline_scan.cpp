#include "storage/timeline_scan.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/zlib.hpp"
#include "storage/checkpoint_store.hpp"

namespace pond {
namespace {

/// Counts events in a fixed number of buckets, whose width doubles as the log grows.
class ActivityHistogram {
 public:
  /// Spreads `per_tick` events over each tick from `first` up to `end`.
  void add(Tick first, Tick end, double per_tick) {
    grow_to(end);
    while (first < end) {
      const Tick bucket = first / ticks_per_bucket_;
      const Tick next = std::min(end, (bucket + 1) * ticks_per_bucket_);
      events_[bucket] += per_tick * static_cast<double>(next - first);
      first = next;
    }
  }

  Timeline build_timeline(Tick last_tick) {
    grow_to(last_tick + 1);
    Timeline timeline{last_tick, ticks_per_bucket_, {}};
    for (Tick bucket = 0; bucket <= last_tick / ticks_per_bucket_; ++bucket) {
      timeline.activity.push_back(static_cast<std::uint64_t>(std::ceil(events_[bucket])));
    }
    return timeline;
  }

 private:
  static constexpr Tick bucket_count = 512;

  void grow_to(Tick end) {
    for (; end > bucket_count * ticks_per_bucket_; ticks_per_bucket_ *= 2) {
      for (Tick i = 0; i < bucket_count; ++i) {
        events_[i] = i < bucket_count / 2 ? events_[2 * i] + events_[2 * i + 1] : 0;
      }
    }
  }

  Tick ticks_per_bucket_ = 1;
  std::array<double, bucket_count> events_{};
};

/// The state of a scan before the line at `position`. A cache entry holds its bytes, compressed.
struct ScanState {
  void add_line(const LogLine& line, Size size) {
    if (settings.raining && !settings.paused) {
      histogram.add(tick, line.tick, settings.rain_rate / ticks_per_second);
      work += static_cast<double>(line.tick - tick) * static_cast<double>(estimate_tick_work(size, settings));
    }
    if (std::exchange(tick, line.tick) != line.tick) tick_work = 0;
    if (const auto* command = std::get_if<Command>(&line.entry)) {
      settings.apply_command(*command);
      histogram.add(tick, tick + 1, 1);
      const WorkUnits command_work = estimate_work(*command, size);
      work += static_cast<double>(command_work);
      tick_work += command_work;
      max_tick_work = std::max(max_tick_work, tick_work);
    }
  }

  LogPosition position;
  std::uint64_t fingerprint = 0;
  Tick tick = 0;
  double work = 0;
  WorkUnits tick_work = 0;
  WorkUnits max_tick_work = 0;
  PondSettings settings;
  ActivityHistogram histogram;
};
static_assert(std::is_trivially_copyable_v<ScanState>);

std::string get_timeline_series(const LogSnapshot& log) {
  return log.room + std::string(CheckpointStore::timeline_suffix);
}

std::optional<ScanState> find_scan_state(const LogSnapshot& log) {
  if (log.checkpoints == nullptr) return std::nullopt;
  auto until = static_cast<std::int64_t>(log.extent.stored_bytes);
  while (const auto entry = log.checkpoints->read_entry(get_timeline_series(log), 0, until)) {
    until = entry->position - 1;
    const auto bytes = zlib_inflate(
        {reinterpret_cast<const std::uint8_t*>(entry->bytes.data()), entry->bytes.size()}, sizeof(ScanState));
    if (!bytes) continue;
    ScanState state;
    std::memcpy(&state, bytes->data(), sizeof state);
    if (state.fingerprint == compute_log_fingerprint(log.bytes, state.position.offset)) return state;
  }
  return std::nullopt;
}

void save_scan_state(const LogSnapshot& log, ScanState& state, const Job& job) {
  if (log.checkpoints == nullptr || state.position.offset > log.extent.stored_bytes) return;
  state.fingerprint = compute_log_fingerprint(log.bytes, state.position.offset);
  const auto bytes = zlib_compress({reinterpret_cast<const std::uint8_t*>(&state), sizeof state});
  log.checkpoints->write_entry(
      get_timeline_series(log),
      {static_cast<std::int64_t>(state.position.offset), {bytes.begin(), bytes.end()}}, job.get_client_id());
}

}  // namespace

LogSummary scan_log(const LogSnapshot& log, const std::string& name, Job& job) {
  LogReader reader(log.bytes, name);
  ScanState state = find_scan_state(log).value_or(ScanState());
  std::uint64_t saved_offset = state.position.offset;
  if (saved_offset > 0) reader.seek(state.position, state.tick);
  while (const auto line = reader.read_line()) {
    state.position = reader.get_last_position();
    job.set_progress(static_cast<double>(state.position.offset) / static_cast<double>(log.length));
    const auto yielded = Result<>::try_invoke([&] { job.yield(); });
    if (!yielded ||
        state.position.offset / timeline_interval_bytes > saved_offset / timeline_interval_bytes) {
      save_scan_state(log, state, job);
      saved_offset = state.position.offset;
    }
    yielded.get_or_throw();
    state.add_line(*line, reader.get_config().size);
  }
  return {state.histogram.build_timeline(state.tick), state.work, state.max_tick_work, reader.get_warning()};
}

}  // namespace pond
