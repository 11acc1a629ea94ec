#include "room/live_source.hpp"

#include <fmt/format.h>

#include "base/exception_boundary.hpp"
#include "base/logging.hpp"
#include "base/metrics.hpp"
#include "protocol/server_message.hpp"
#include "storage/timeline_scan.hpp"

namespace pond {
namespace {

constexpr std::size_t max_queued_commands = 10'000;
constexpr double max_work_per_second = 3e9;  // about a third of a core, for all of a room's commands

constexpr std::chrono::milliseconds load_poll_interval{250};
constexpr std::chrono::seconds abandoned_load_timeout{2};  // longer than the gap between a client's retries

}  // namespace

LiveSource::LiveSource(EventLoop& loop, SourceExecutors executors, RoomStore& store, std::string name,
                       const RoomCreateOptions& create_options, ExpectedLog expected_log, Task on_first_write,
                       std::string client_id)
    : PondSource(loop, std::move(executors), create_options.config.size),
      store_(store),
      name_(std::move(name)),
      create_options_(create_options),
      expected_log_(std::move(expected_log)),
      on_first_write_(std::move(on_first_write)),
      client_id_(std::move(client_id)),
      load_timer_(loop),
      work_limiter_(max_work_per_second,
                    2 * static_cast<double>(get_command_burst(create_options.config.size))),
      tick_timer_(loop) {}

template <class Action>
void LiveSource::run_or_fail(Action action) {
  const auto result = Result<>::try_invoke(action);
  if (result) return;
  phase_ = Phase::unloaded;
  tick_timer_.cancel();
  fail_pending_requests(result.get_error());
}

void LiveSource::submit(std::vector<Command> commands, ResultCallback<Tick> callback) {
  if (phase_ == Phase::closed) return callback(*stop_reason_);
  if (const auto write_error = store_.get_write_error()) return callback(*write_error);
  WorkUnits work = 0;
  for (const Command& command : commands) work += estimate_work(command, get_size());
  if (command_queue_.size() + commands.size() > max_queued_commands) {
    return callback(make_command_rate_error(fmt::format("{} queued commands", max_queued_commands)));
  }
  if (!work_limiter_.try_consume(static_cast<double>(work), get_loop().now())) {
    return callback(
        make_command_rate_error(fmt::format("{:.0f} work units per second", max_work_per_second)));
  }
  skip_idle_ticks();
  command_queue_.insert(command_queue_.end(), std::make_move_iterator(commands.begin()),
                        std::make_move_iterator(commands.end()));
  submit_callbacks_.push_back(std::move(callback));
  phase_ == Phase::unloaded ? load() : update_clock();
}

void LiveSource::read_log(ResultCallback<LogSnapshot> callback, JobPtr request) {
  inspect(
      [this, callback = std::move(callback)](const Result<const Pond*>& pond) {
        const auto started = Result<>::try_invoke([&] { recorder_->read(*pond.get_or_throw(), callback); });
        if (!started) callback(started.get_error());
      },
      std::move(request));
}

void LiveSource::inspect(ResultCallback<const Pond*> callback, JobPtr request) {
  if (phase_ == Phase::closed) return callback(*stop_reason_);
  if (phase_ == Phase::ready) {
    skip_idle_ticks();
    return callback(&*pond_);
  }
  inspections_.push_back({std::move(callback), std::move(request)});
  if (phase_ == Phase::unloaded) load();
}

void LiveSource::stop(const RequestError& reason) {
  if (phase_ == Phase::closed) return;
  run_or_fail([this] {
    if (phase_ != Phase::ready) return;
    skip_idle_ticks();
    if (!command_queue_.empty()) run_tick();
    recorder_->close(*pond_);
  });
  phase_ = Phase::closed;
  stop_reason_ = reason;
  tick_timer_.cancel();
  cancel_load();
  if (const auto job = timeline_job_.lock()) job->cancel();
  run_guarded([this] { store_.close(name_); });
}

void LiveSource::close(const RequestError& reason) {
  stop(reason);
  stop_reason_ = reason;
  fail_pending_requests(reason);
}

void LiveSource::on_subscribers_changed() {
  if (phase_ == Phase::unloaded && has_subscribers()) return load();
  update_clock();
}

HelloEvent LiveSource::make_hello() {
  skip_idle_ticks();
  HelloEvent hello{{pond_->get_last_tick(), pond_->get_settings()}};
  if (is_clock_running_) hello.clock = make_clock_event();
  return hello;
}

void LiveSource::load() {
  phase_ = Phase::loading;
  ++load_generation_;
  is_clock_running_ = false;
  tick_timer_.cancel();
  clear_error();
  load_job_ = std::make_shared<Job>(client_id_);
  last_demand_time_ = get_loop().now();
  load_timer_.set(last_demand_time_ + load_poll_interval, [this] { shared_from_this()->poll_load(); });
  const auto on_recovered = [self = weak_from_this(), &loop = get_loop(),
                             generation = load_generation_](const Result<RecoveredRoom>& recovered) {
    post_to(loop, self, [recovered, generation](LiveSource& source) {
      if (source.load_generation_ == generation) source.on_loaded(recovered);
    });
  };
  run_or_fail([&] { store_.open(name_, load_job_, on_recovered); });
}

/// Reports progress, and cancels a load that nobody waits for. The store keeps its progress as a checkpoint.
void LiveSource::poll_load() {
  if (phase_ != Phase::loading) return;
  const TimePoint now = get_loop().now();
  if (has_subscribers() || !command_queue_.empty() || !inspections_.empty()) last_demand_time_ = now;
  if (now - last_demand_time_ >= abandoned_load_timeout) {
    phase_ = Phase::unloaded;
    return cancel_load();
  }
  load_timer_.set(now + load_poll_interval, [this] { shared_from_this()->poll_load(); });
  load_progress_ = load_job_->get_progress();
  for (Inspection& inspection : std::exchange(inspections_, {})) {
    if (inspection.request) inspection.request->set_progress(load_progress_);
    if (inspection.request && inspection.request->is_cancelled()) {
      inspection.callback(make_cancelled_error());
    } else {
      inspections_.push_back(std::move(inspection));
    }
  }
}

void LiveSource::cancel_load() {
  load_timer_.cancel();
  if (load_job_) std::exchange(load_job_, nullptr)->cancel();
}

void LiveSource::on_loaded(const Result<RecoveredRoom>& recovered) {
  if (phase_ != Phase::loading) return;
  cancel_load();
  run_or_fail([&] {
    check_log(recovered);
    start_pond(*recovered);
  });
}

void LiveSource::check_log(const Result<RecoveredRoom>& recovered) const {
  const bool is_invalid = !recovered && recovered.get_error().get_code() == ErrorCode::bad_log;
  if (expected_log_.existence == ExpectedLog::Existence::absent &&
      (is_invalid || recovered.get_or_throw().state)) {
    throw make_name_conflict_error(name_);
  }
  if (is_invalid) {
    logging::error("a room cannot be opened", {{"room", name_}, {"cause", recovered.get_error().what()}});
  }
  const auto& [state, work, room_id, log_bytes] = recovered.get_or_throw();
  const bool is_expected =
      state ? state->terrain.get_size() == get_size() && (room_id.empty() || room_id == expected_log_.room_id)
            : expected_log_.existence != ExpectedLog::Existence::present;
  if (!is_expected) {
    throw RequestError(ErrorCode::bad_log, "this room's log was replaced while the server was running");
  }
}

void LiveSource::start_pond(const RecoveredRoom& recovered) {
  std::string preamble;
  if (recovered.state) {
    pond_.emplace(std::move(*recovered.state));
  } else {
    pond_.emplace(create_options_.config);
    preamble = format_log_header(create_options_.config);
    if (create_options_.damping) {
      const Command damping = command::Damping{*create_options_.damping};
      pond_->run_tick({&damping, 1});
      preamble += format_log_line({0, damping});
    }
  }
  if (pond_->get_next_tick() == 0) pond_->run_tick();
  // Frames are sent before the write completes, so after a write error the room reloads the stored state.
  const auto reload = [self = weak_from_this(), &loop = get_loop(), generation = load_generation_] {
    post_to(loop, self, [generation](LiveSource& source) {
      if (source.phase_ == Phase::ready && source.load_generation_ == generation) source.load();
    });
  };
  recorder_.emplace(store_, name_, std::move(preamble), *pond_, recovered.work_since_checkpoint, reload);
  phase_ = Phase::ready;
  run_until_tick_ = 0;
  set_pond(*pond_);
  timeline_due_bytes_ = timeline_interval_bytes - std::min(timeline_interval_bytes, recovered.log_bytes);
  update_timeline();
  for (const Inspection& inspection : std::exchange(inspections_, {})) inspection.callback(&*pond_);
  update_clock();
}

void LiveSource::fail_pending_requests(const RequestError& error) {
  command_queue_.clear();
  for (const auto& callback : std::exchange(submit_callbacks_, {})) callback(error);
  for (const Inspection& inspection : std::exchange(inspections_, {})) inspection.callback(error);
  set_error(error);
}

/// Starts or stops the room clock, and sets the tick timer if the next tick has work.
void LiveSource::update_clock() {
  if (phase_ != Phase::ready) return;
  const bool has_work = !command_queue_.empty() || !pond_->is_at_rest();
  const bool should_run =
      has_subscribers() || !command_queue_.empty() || (has_work && pond_->get_next_tick() < run_until_tick_);
  if (should_run && !is_clock_running_) {
    schedule_.start(pond_->get_next_tick(), get_loop().now());
    broadcast_event(make_clock_event());
  }
  if (!should_run && is_clock_running_) {
    skip_idle_ticks();
    recorder_->on_stop(*pond_);
  }
  is_clock_running_ = should_run;

  if (!should_run || !has_work) return tick_timer_.cancel();
  if (tick_timer_.is_set()) return;
  tick_timer_.set(schedule_.get_due_time(pond_->get_next_tick()), [self = weak_from_this()] {
    if (const auto source = self.lock()) source->run_or_fail([&] { source->run_due_ticks(); });
  });
}

ClockEvent LiveSource::make_clock_event() const {
  return {pond_->get_next_tick(), schedule_.get_due_time(pond_->get_next_tick()).time_since_epoch()};
}

/// Advances the tick counter of a pond at rest, which runs no ticks.
void LiveSource::skip_idle_ticks() {
  if (!is_clock_running_ || tick_timer_.is_set() || !pond_->is_at_rest()) return;
  pond_->skip_to(std::max(pond_->get_next_tick(), schedule_.get_first_tick_after(get_loop().now())));
}

void LiveSource::run_due_ticks() {
  const TimePoint now = get_loop().now();
  const Tick elapsed_ticks = schedule_.get_first_tick_after(now) - pond_->get_next_tick();
  Tick due = schedule_.consume_due_ticks(pond_->get_next_tick(), now);
  if (elapsed_ticks > due) {
    broadcast_event(make_clock_event());
    get_metrics().ticks.Increment(static_cast<double>(elapsed_ticks - due));
    get_metrics().late_ticks.Increment(static_cast<double>(elapsed_ticks - due));
  }
  for (; due > 0; --due) run_tick();
  update_clock();
}

void LiveSource::run_tick() {
  const TimePoint started = get_loop().now();
  const TickResult tick_result = pond_->run_tick(command_queue_, get_parallel_for());
  publish_tick(tick_result);
  if (!command_queue_.empty()) {
    if (!has_subscribers()) {
      run_until_tick_ = tick_result.tick + run_after_command_duration.count() * ticks_per_second;
    }
    if (expected_log_.existence == ExpectedLog::Existence::absent) {
      expected_log_.existence = ExpectedLog::Existence::either;
      on_first_write_();
    }
    recorder_->append_commands(
        *pond_, command_queue_,
        [tick = tick_result.tick, callbacks = submit_callbacks_](const Result<>& stored) {
          for (const auto& callback : callbacks) callback(stored ? Result<Tick>(tick) : stored.get_error());
        });
    submit_callbacks_.clear();  // last, so that they get an error if `append_commands` throws
    get_metrics().commands.Increment(static_cast<double>(command_queue_.size()));
    command_queue_.clear();
  }
  recorder_->on_tick(*pond_, tick_result);
  update_timeline();
  record_tick_metrics(tick_result.tick, started);
}

/// Extends the cached timeline as the log grows, so that opening the history reads only the last part.
void LiveSource::update_timeline() {
  if (recorder_->get_appended_bytes() < timeline_due_bytes_) return;
  if (get_job_executor() == nullptr || !timeline_job_.expired()) return;
  timeline_due_bytes_ = recorder_->get_appended_bytes() + timeline_interval_bytes;
  const auto job = std::make_shared<Job>(client_id_);
  timeline_job_ = job;
  store_.read(name_, [&executor = *get_job_executor(), job](const Result<LogSnapshot>& log) {
    // After an error, opening the history does this work and reports it.
    run_job<LogSummary>(
        executor, job, [log](Job& scan) { return scan_log(log.get_or_throw(), {}, scan); },
        [](const auto& /*summary*/) {});
  });
}

void LiveSource::record_tick_metrics(Tick tick, TimePoint started) {
  const TimePoint now = get_loop().now();
  get_metrics().ticks.Increment();
  if (now > schedule_.get_due_time(tick + 1)) get_metrics().late_ticks.Increment();
  get_metrics().tick_seconds.Observe(std::chrono::duration<double>(now - started).count());
  tick_time_.store((15 * get_tick_time() + (now - started)) / 16, std::memory_order_relaxed);
}

}  // namespace pond
