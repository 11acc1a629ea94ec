#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "storage/log_player.hpp"

/// A checkpoint is a pond's state at a position in its log. It is a cache, so its layout is private and may
/// change. An unusable one is ignored.
namespace pond {

/// Whether `work` since the last checkpoint justifies another.
bool is_checkpoint_due(WorkUnits work, Size pond_size);

/// Serializes and compresses a state that the preceding hash line identifies.
std::string encode_checkpoint(const PondState& state, LogPosition after_hash_line);

/// Serializes and compresses a state before any line of `log`, with the log's fingerprint.
std::string encode_checkpoint(const Checkpoint& checkpoint, const ByteSource& log);

/// Returns empty unless `bytes` decode to a state whose hash line or fingerprint matches `log`.
std::optional<Checkpoint> decode_checkpoint(std::string_view bytes, const PondConfig& config,
                                            const ByteSource& log);

}  // namespace pond
