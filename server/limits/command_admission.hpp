#pragma once

#include <span>

#include "limits/client_limiter.hpp"
#include "protocol/room_metadata.hpp"
#include "sim/command.hpp"

namespace pond {

/// The bytes that a command gains in a log: its tick, and its share of the hash lines.
inline constexpr std::size_t log_line_overhead_bytes = 20;

/// A client that sends commands to a room, over a WebSocket or over HTTP.
struct CommandSender {
  Role role;
  const AccessPolicy& policy;
  ClientLimiter& limiter;
  TokenBucket* socket_work_limiter = nullptr;  // in work units; null for HTTP
};

/// Checks parsed commands against the sender's role and limits, and charges for them. `text_bytes` is their
/// size as received. Throws a `RequestError` unless all are admitted.
void admit_commands(const CommandSender& sender, std::span<const Command> commands, Size pond,
                    std::size_t text_bytes, TimePoint now);

}  // namespace pond
