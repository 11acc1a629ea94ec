#include "storage/recovery.hpp"

#include "base/logging.hpp"
#include "protocol/commands.hpp"
#include "storage/checkpoint.hpp"
#include "storage/checkpoint_store.hpp"

namespace pond {

WorkUnits play_with_checkpoints(const LogPlayer& player, const LogSnapshot& log, const Job& job,
                                const std::function<bool()>& run_next_tick) {
  constexpr WorkUnits min_saved_work = 10'000'000;  // about 1 ms
  for (WorkUnits saved_work = 0;;) {
    const auto yielded = Result<>::try_invoke([&] { job.yield(); });
    const WorkUnits work = player.get_work_done() - saved_work;
    const bool is_due =
        yielded ? is_checkpoint_due(work, player.get_pond().get_size()) : work >= min_saved_work;
    if (is_due && log.checkpoints != nullptr && !player.is_at_end_of_log()) {
      log.checkpoints->write_entry(
          log.room,
          {player.get_pond().get_next_tick(), encode_checkpoint(player.create_checkpoint(), log.bytes)},
          job.get_client_id());
      saved_work = player.get_work_done();
    }
    yielded.get_or_throw();
    if (!run_next_tick()) return player.get_work_done() - saved_work;
  }
}

RecoveredLog recover_log(const LogSnapshot& log, Job& job) {
  LogReader reader(log.bytes, get_log_name(log.room));
  // Bytes measure progress through a recording, which has a hash line for every 10 s of moving water. A short
  // log that takes long was written by hand.
  const auto last_tick = log.length < LogReader::chunk_bytes
                             ? find_last_tick(log.bytes, log.length, reader.get_config().size)
                             : std::nullopt;
  LogPlayer player(std::move(reader), {.verify = true}, log.find_checkpoint(0, tick_range.max));
  const auto run_next_tick = [&] {
    if (player.is_at_end_of_log()) return false;
    const auto offset = static_cast<double>(player.get_reader().get_last_position().offset);
    job.set_progress(last_tick ? static_cast<double>(player.get_pond().get_next_tick()) /
                                     static_cast<double>(*last_tick + 1)
                               : offset / static_cast<double>(log.length));
    player.skip_idle_ticks();
    player.run_tick();
    return true;
  };
  // With nothing to play, the result is returned even if reading the checkpoint outlasted the job.
  const WorkUnits work_since_checkpoint =
      player.is_at_end_of_log() ? 0 : play_with_checkpoints(player, log, job, run_next_tick);
  if (const auto& warning = player.get_reader().get_warning()) {
    logging::warning("skipped a truncated log line", {{"cause", *warning}});
  }

  const LogPosition end = player.get_reader().get_append_position();
  char last = '\n';
  log.bytes(end.offset - 1, {&last, 1});
  return {{std::make_shared<PondState>(player.get_pond().get_state()), work_since_checkpoint,
           player.get_reader().get_header().room_id, end.offset},
          end,
          last != '\n'};
}

}  // namespace pond
