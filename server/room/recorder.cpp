#include "room/recorder.hpp"

#include <algorithm>

#include "storage/checkpoint.hpp"

namespace pond {
namespace {

constexpr Tick hash_interval_steps = 10 * ticks_per_second;
constexpr std::uint64_t hash_line_bytes = 60;  // approximately

// Replaying fewer steps is faster than reading a checkpoint.
constexpr WorkUnits min_steps_for_final_checkpoint = 600;

}  // namespace

Recorder::Recorder(RoomStore& store, std::string room, std::string preamble, const Pond& pond,
                   WorkUnits work_since_checkpoint, Task on_log_lost)
    : store_(store),
      room_(std::move(room)),
      preamble_(std::move(preamble)),
      last_hash_tick_(pond.get_last_tick()),
      work_since_checkpoint_(work_since_checkpoint),
      on_log_lost_(std::move(on_log_lost)) {}

void Recorder::append_commands(const Pond& pond, std::span<const Command> commands,
                               ResultCallback<> callback) {
  std::string lines = std::exchange(preamble_, {});
  for (const Command& command : commands) {
    lines += format_log_line({pond.get_last_tick(), command});
    work_since_checkpoint_ += estimate_work(command, pond.get_size());
  }
  appended_bytes_ += lines.size();
  store_.append(room_, std::move(lines),
                [on_log_lost = on_log_lost_, callback = std::move(callback)](const Result<>& stored) {
                  if (!stored) on_log_lost();
                  callback(stored);
                });
}

void Recorder::on_tick(const Pond& pond, const TickResult& tick_result) {
  const WorkUnits step_work = estimate_step_work(pond.get_size());
  if (tick_result.stepped) {
    ++steps_since_hash_;
    work_since_checkpoint_ += step_work;
  }
  const bool needs_checkpoint = is_checkpoint_due(work_since_checkpoint_, pond.get_size());
  const bool came_to_rest = steps_since_hash_ > 0 && pond.is_at_rest();
  if (needs_checkpoint || came_to_rest || steps_since_hash_ >= hash_interval_steps) {
    append_hash(pond, needs_checkpoint);
  }
}

void Recorder::close(const Pond& pond) {
  append_hash(pond,
              work_since_checkpoint_ >= min_steps_for_final_checkpoint * estimate_step_work(pond.get_size()));
}

void Recorder::read(const Pond& pond, const ResultCallback<LogSnapshot>& callback) const {
  const std::string trailer =
      format_log_line({pond.get_last_tick(), HashEntry{compute_hash(pond.get_state())}}) +
      format_log_line({pond.get_last_tick(), EndEntry{}});
  if (!has_log()) {
    return callback(LogSnapshot{make_text_source(preamble_ + trailer), preamble_.size() + trailer.size()});
  }
  store_.read(room_, [callback, trailer, tick = pond.get_last_tick()](const Result<LogSnapshot>& stored) {
    if (!stored) return callback(stored);
    callback(LogSnapshot{concatenate_bytes(stored->bytes, stored->length, trailer),
                         stored->length + trailer.size(),
                         stored->find_checkpoint,
                         0,
                         {stored->length, tick},
                         stored->checkpoints,
                         stored->room});
  });
}

void Recorder::append_hash(const Pond& pond, bool with_checkpoint) {
  if (!has_log() || (last_hash_tick_ == pond.get_last_tick() && !with_checkpoint)) return;
  last_hash_tick_ = pond.get_last_tick();
  steps_since_hash_ = 0;
  appended_bytes_ += hash_line_bytes;
  if (with_checkpoint) work_since_checkpoint_ = 0;
  store_.append_hash(room_, last_hash_tick_, {compute_hash(pond.get_state())},
                     with_checkpoint ? std::make_shared<const PondState>(pond.get_state()) : nullptr,
                     on_log_lost_);
}

}  // namespace pond
