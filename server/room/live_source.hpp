#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/token_bucket.hpp"
#include "protocol/join_request.hpp"
#include "room/recorder.hpp"
#include "stream/pond_source.hpp"
#include "stream/tick_schedule.hpp"

namespace pond {

/// `limit` has its unit.
inline RequestError make_command_rate_error(const std::string& limit) {
  return {ErrorCode::rate_limited,
          "this room is receiving more commands than it can apply; the limit is " + limit};
}

/// Identifies the log that the room's access policy applies to. Any other log is rejected.
struct ExpectedLog {
  /// `either` is for an ownerless room, whose first append may have failed.
  enum class Existence { absent, either, present };

  Existence existence = Existence::either;
  std::string room_id;
};

/// The live simulation of a room: queues commands, runs ticks on schedule and passes them to the `Recorder`.
/// It sets no timer while the pond is at rest or has no subscribers. Use it only on the room's thread.
class LiveSource final : public PondSource, public std::enable_shared_from_this<LiveSource> {
 public:
  /// How long a room without subscribers runs after a command, so that the ripples spread.
  static constexpr std::chrono::seconds run_after_command_duration{10};

  /// `create_options` applies if the store has no log for the room. `on_first_write` is called just before
  /// the log is created. Loading counts against `client_id`.
  LiveSource(EventLoop& loop, SourceExecutors executors, RoomStore& store, std::string name,
             const RoomCreateOptions& create_options, ExpectedLog expected_log, Task on_first_write,
             std::string client_id);

  /// Applies all `commands` in one tick, and passes that tick to `callback` once they are stored.
  void submit(std::vector<Command> commands, ResultCallback<Tick> callback);

  /// Passes a playable snapshot of the log, up to the current tick, to `callback`. See `inspect`.
  void read_log(ResultCallback<LogSnapshot> callback, JobPtr request = nullptr);

  /// Passes the pond to `callback`, on this thread, as soon as it has loaded. Meanwhile `request` gets the
  /// progress, and cancelling it ends the wait with an error.
  void inspect(ResultCallback<const Pond*> callback, JobPtr request = nullptr);

  /// Applies the queued commands, records the last tick and closes the log. Later requests fail with
  /// `reason`, but viewers stay connected until `close`.
  void stop(const RequestError& reason);

  /// Stops, and disconnects every viewer, present or future, with `reason`.
  void close(const RequestError& reason);

  /// Returns the moving average of the tick duration. Thread-safe.
  Duration get_tick_time() const { return tick_time_.load(std::memory_order_relaxed); }

  double get_load_progress() const override { return load_progress_; }

 private:
  enum class Phase { unloaded, loading, ready, closed };

  struct Inspection {
    ResultCallback<const Pond*> callback;
    JobPtr request;
  };

  void on_subscribers_changed() override;
  HelloEvent make_hello() override;

  void load();
  void poll_load();
  void cancel_load();
  void on_loaded(const Result<RecoveredRoom>& recovered);
  void check_log(const Result<RecoveredRoom>& recovered) const;
  void start_pond(const RecoveredRoom& recovered);
  void fail_pending_requests(const RequestError& error);

  /// If `action` throws, the pond may be inconsistent: the room fails, and the next request reloads it.
  template <class Action>
  void run_or_fail(Action action);

  void update_clock();
  ClockEvent make_clock_event() const;
  void skip_idle_ticks();
  void run_due_ticks();
  void run_tick();
  void update_timeline();
  void record_tick_metrics(Tick tick, TimePoint started);

  RoomStore& store_;
  std::string name_;
  RoomCreateOptions create_options_;
  ExpectedLog expected_log_;
  Task on_first_write_;
  std::string client_id_;
  std::optional<RequestError> stop_reason_;  // set exactly in `Phase::closed`

  Phase phase_ = Phase::unloaded;
  unsigned load_generation_ = 0;  // distinguishes the callbacks of this load from an earlier one's
  JobPtr load_job_;
  Timer load_timer_;
  TimePoint last_demand_time_;  // while loading
  std::atomic<double> load_progress_ = 0;
  std::weak_ptr<Job> timeline_job_;
  std::uint64_t timeline_due_bytes_ = 0;  // of `Recorder::get_appended_bytes`
  std::optional<Pond> pond_;
  std::optional<Recorder> recorder_;

  std::vector<Command> command_queue_;
  std::vector<ResultCallback<Tick>> submit_callbacks_;
  std::vector<Inspection> inspections_;  // while loading
  TokenBucket work_limiter_;

  bool is_clock_running_ = false;
  Tick run_until_tick_ = 0;  // the clock runs to this tick even without subscribers
  TickSchedule schedule_;
  Timer tick_timer_;
  std::atomic<Duration> tick_time_{};
};

}  // namespace pond
