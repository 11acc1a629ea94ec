#include "limits/command_admission.hpp"

#include "room/access_control.hpp"
#include "sim/cost_model.hpp"

namespace pond {

void admit_commands(const CommandSender& sender, std::span<const Command> commands, Size pond,
                    std::size_t text_bytes, TimePoint now) {
  double work = 0;
  for (const Command& command : commands) {
    check_command_allowed(command, sender.role, sender.policy);
    work += static_cast<double>(estimate_work(command, pond));
  }
  // Checked first and charged last, so that a rejected command uses no disk quota.
  sender.limiter.consume_or_throw(Resource::log_bytes, 0, now);
  if (sender.socket_work_limiter != nullptr && !sender.socket_work_limiter->try_consume(work, now)) {
    throw RequestError(ErrorCode::rate_limited,
                       "too many large commands on this socket; send fewer, or use a smaller radius");
  }
  sender.limiter.consume_or_throw(Resource::command_work, work, now);
  sender.limiter.charge(Resource::log_bytes,
                        static_cast<double>(text_bytes + commands.size() * log_line_overhead_bytes), now);
}

}  // namespace pond
