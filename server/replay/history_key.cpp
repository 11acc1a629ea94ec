#include "replay/history_key.hpp"

#include <charconv>

#include <fmt/format.h>

#include "room/access_control.hpp"

namespace pond {

std::string make_history_key(const RoomMetadata& metadata, LogExtent extent) {
  constexpr std::size_t signature_digits = 32;
  if (!metadata.key_hashes) return {};
  const std::string claim = fmt::format("{}-{}", extent.stored_bytes, extent.last_tick);
  const std::string signature =
      hash_secret(fmt::format("history {} of {}", claim, metadata.key_hashes->view));
  return claim + '-' + signature.substr(0, signature_digits);
}

std::optional<LogExtent> verify_history_key(const RoomMetadata& metadata, std::string_view key) {
  LogExtent extent;
  const char* const end = key.data() + key.size();
  const char* const separator = std::from_chars(key.data(), end, extent.stored_bytes).ptr;
  if (separator == end) return std::nullopt;
  std::from_chars(separator + 1, end, extent.last_tick);
  return verify_secret(make_history_key(metadata, extent), key) ? std::optional(extent) : std::nullopt;
}

LogSnapshot truncate_history(const LogSnapshot& log, LogExtent extent) {
  if (extent.stored_bytes > log.extent.stored_bytes) {
    throw RequestError(
        ErrorCode::not_found,
        fmt::format("the room's log no longer holds that history: it has {} bytes, expected at least {}",
                    log.extent.stored_bytes, extent.stored_bytes));
  }
  const std::string end_line = format_log_line({extent.last_tick, EndEntry{}});
  // Later checkpoints are identified by offset, because ticks can repeat after a crash.
  const auto find_checkpoint = [find = log.find_checkpoint, extent](Tick after_tick, Tick until_tick) {
    auto checkpoint = find(after_tick, std::min(until_tick, extent.last_tick));
    while (checkpoint && checkpoint->position.offset > extent.stored_bytes) {
      checkpoint = find(after_tick, checkpoint->state.next_tick - 1);
    }
    return checkpoint;
  };
  return {.bytes = concatenate_bytes(log.bytes, extent.stored_bytes, end_line),
          .length = extent.stored_bytes + end_line.size(),
          .find_checkpoint = find_checkpoint,
          .extent = extent,
          .checkpoints = log.checkpoints,
          .room = log.room};
}

}  // namespace pond
