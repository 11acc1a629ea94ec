#include "storage/checkpoint.hpp"

#include <cstring>

#include "base/request_error.hpp"
#include "base/zlib.hpp"

namespace pond {
namespace {

// Recovery after a crash replays at most this much work (about 100 ms), or 60 s of steps if that is more. The
// second limit bounds the disk writes of a large pond's checkpoints.
constexpr WorkUnits checkpoint_interval_work = 1'000'000'000;
constexpr WorkUnits min_checkpoint_interval_steps = 60 * ticks_per_second;

constexpr char fingerprint_marker = 'F';  // no zlib stream starts with it

/// Calls `visit(address, bytes)` for each stored part, in order.
template <class State, class Position, class Visit>
void for_each_part(State& state, Position& position, Visit visit) {
  const auto visit_scalars = [&](auto&... item) { (visit(&item, sizeof item), ...); };
  auto& settings = state.settings;
  visit_scalars(position.offset, position.line, state.next_tick, state.rain.state,
                state.rain.drop_accumulator, settings.look, settings.damping, settings.paused,
                settings.raining, settings.rain_rate, settings.rain_power);
  const auto visit_rows = [&](auto& grid) {
    for (int y = 0; y < grid.get_size().height; ++y) {
      visit(grid.get_row(y), grid.get_row_span(y).size_bytes());
    }
  };
  visit_rows(state.terrain);
  visit_rows(state.current);
  visit_rows(state.previous);
}

bool matches_log_hash(const Checkpoint& checkpoint, const ByteSource& log) {
  const std::string expected =
      format_log_line({checkpoint.last_line_tick, HashEntry{compute_hash(checkpoint.state)}});
  if (checkpoint.position.offset < expected.size()) return false;
  return read_bytes_at(log, checkpoint.position.offset - expected.size(), expected.size()) == expected;
}

/// Detects a command that was edited in after the hash line, in the same tick.
bool has_unapplied_command(const Checkpoint& checkpoint, const ByteSource& log) {
  try {
    LogReader reader(log, {});
    reader.seek(checkpoint.position, checkpoint.last_line_tick);
    for (auto line = reader.read_line(); line && line->tick == checkpoint.last_line_tick;
         line = reader.read_line()) {
      if (std::holds_alternative<Command>(line->entry)) return true;
    }
  } catch (const RequestError&) {
    // The player that resumes from this checkpoint reports the invalid line.
  }
  return false;
}

/// A state after the last line is rejected, because a recovered room resumes at that line.
bool precedes_next_line(const Checkpoint& checkpoint, const ByteSource& log) {
  LogReader reader(log, {});
  reader.seek(checkpoint.position, 0);
  try {
    const auto line = reader.read_line();
    return line && line->tick >= checkpoint.state.next_tick;
  } catch (const RequestError& error) {
    if (error.get_code() != ErrorCode::bad_log) throw;
    return false;
  }
}

}  // namespace

bool is_checkpoint_due(WorkUnits work, Size pond_size) {
  return work >=
         std::max(checkpoint_interval_work, min_checkpoint_interval_steps * estimate_step_work(pond_size));
}

std::string encode_checkpoint(const Checkpoint& checkpoint, const ByteSource& log) {
  return fingerprint_marker + format_hash(compute_log_fingerprint(log, checkpoint.position.offset)) +
         encode_checkpoint(checkpoint.state, checkpoint.position);
}

std::string encode_checkpoint(const PondState& state, LogPosition after_hash_line) {
  std::vector<std::uint8_t> uncompressed;
  for_each_part(state, after_hash_line, [&](const void* part, std::size_t size) {
    uncompressed.insert(uncompressed.end(), static_cast<const std::uint8_t*>(part),
                        static_cast<const std::uint8_t*>(part) + size);
  });
  const std::vector<std::uint8_t> compressed = zlib_compress(uncompressed);
  return {compressed.begin(), compressed.end()};
}

std::optional<Checkpoint> decode_checkpoint(std::string_view bytes, const PondConfig& config,
                                            const ByteSource& log) {
  std::string_view fingerprint;
  if (bytes.starts_with(fingerprint_marker)) {
    fingerprint = bytes.substr(1, format_hash(0).size());
    bytes.remove_prefix(1 + fingerprint.size());
  }
  Checkpoint checkpoint{PondState(config), {}, 0};
  std::size_t offset = 0;
  for_each_part(checkpoint.state, checkpoint.position,
                [&](void* /*part*/, std::size_t size) { offset += size; });
  const auto uncompressed =
      zlib_inflate({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()}, offset);
  if (!uncompressed) return std::nullopt;

  offset = 0;
  for_each_part(checkpoint.state, checkpoint.position, [&](void* part, std::size_t size) {
    std::memcpy(part, &(*uncompressed)[offset], size);
    offset += size;
  });
  checkpoint.last_line_tick = checkpoint.state.next_tick - 1;
  const bool is_valid =
      fingerprint.empty()
          ? matches_log_hash(checkpoint, log) && !has_unapplied_command(checkpoint, log)
          : fingerprint == format_hash(compute_log_fingerprint(log, checkpoint.position.offset)) &&
                precedes_next_line(checkpoint, log);
  if (!is_valid) return std::nullopt;
  return checkpoint;
}

}  // namespace pond
