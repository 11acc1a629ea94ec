#include "load/bot.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "protocol/commands.hpp"

namespace pond::load {
namespace {

constexpr std::chrono::milliseconds slow_frame_delay{50};
constexpr std::size_t max_pending_commands = 10'000;

}  // namespace

Bot::Bot(client::Connector& connector, LoadStats& stats, BotConfig bot_config, TimePoint start)
    : connector_(connector),
      stats_(stats),
      config_(std::move(bot_config)),
      random_(create_random_engine(config_.seed)),
      join_timer_(connector),
      command_timer_(connector),
      read_timer_(connector) {
  if (config_.generator || config_.is_latency_observer) meter_ = std::make_unique<LatencyMeter>();
  if (config_.is_latency_observer) config_.room_state->latency_observers.push_back(this);
  join_at(start + config_.join_delay);
}

void Bot::begin_shutdown() {
  shutdown_time_ = connector_.now();
  join_timer_.cancel();
  command_timer_.cancel();
}

bool Bot::is_drained() const {
  if (join_start_time_) return false;
  if (!last_frame_ || !config_.is_healthy_profile()) return true;
  return pending_commands_.empty() && last_frame_->tick >= config_.room_state->last_splash_tick &&
         (!should_receive_frames() || last_frame_->time >= shutdown_time_);
}

void Bot::finish() {
  if (join_start_time_) {
    stats_.join.add(connector_.now() - *join_start_time_);
    stats_.add_error("no_frames", "a bot received no first frame");
  } else if (!is_drained() && pending_commands_.empty()) {
    stats_.add_error("no_frames", "a bot's frames stopped while the pond was not still");
  }
  disconnect();
  client_.reset();
}

void Bot::join_at(TimePoint when) {
  join_timer_.set(when, [this, when] { join(when); });
}

void Bot::join(TimePoint scheduled) {
  disconnect();
  join_start_time_ = scheduled;
  counted_bytes_ = 0;
  client_.emplace(connector_, config_.room_state->socket_url, static_cast<RoomListener&>(*this));
}

/// Records unfinished waits at their current duration. Dropping them would hide the worst samples.
void Bot::disconnect() {
  const TimePoint now = connector_.now();
  if (last_frame_ && last_frame_->is_moving && config_.is_healthy_profile()) {
    stats_.frame_gap.add(now - last_frame_->time);
  }
  for (const auto& [id, command] : pending_commands_) {
    if (command.is_splash) stats_.latency.add(now - command.scheduled);
  }
  stats_.add_error("unanswered", "a command received no response",
                   std::exchange(pending_commands_, {}).size());
  if (meter_) {
    stats_.add_error("unshown", "no frame arrived for an acknowledged splash",
                     meter_->discard_pending(now, stats_));
  }
  read_timer_.cancel();
  join_start_time_.reset();
  last_frame_.reset();
}

void Bot::on_failure(const client::ClientError& failure) {
  const bool is_invalid_frame = failure.code == client::invalid_frame_code;
  stats_.add_failure(is_invalid_frame ? "bad_frame" : join_start_time_ ? "refused" : "dropped", failure);
  disconnect();
  const double max_backoff_seconds = 0.5 * (1 << std::min(consecutive_failure_count_++, 3));
  if (!shutdown_time_) {
    join_at(connector_.now() + get_random_duration(max_backoff_seconds / 2, max_backoff_seconds));
  }
}

void Bot::on_message(std::string_view type, const Json& message) {
  if (type == "hello" || type == "settings") {
    is_paused_ = JsonObjectReader(message, type)["paused"].read_bool();
  }
  if (is_paused_ && last_frame_) last_frame_->is_moving = false;
  if (type == "clock") allows_tick_rewind_ = true;
  if (type == "ack" || type == "error") on_response(type == "ack", message);
}

void Bot::on_frame(const codec::Frame& frame) {
  if (frame.kind == codec::FrameKind::motion) return on_motion(frame);
  const Tick tick = check_order(frame);
  if (frame.kind != codec::FrameKind::delta) allows_tick_rewind_ = false;
  // After a restart or a room migration, the log may not contain the earlier ticks.
  if (config_.verifier && (join_start_time_ || (last_frame_ && tick < last_frame_->tick))) {
    *config_.verifier = {};
  }
  if (config_.verifier) config_.verifier->add(frame);
  const TimePoint now = connector_.now();

  ++stats_.frame_count;
  stats_.bytes += client_->get_frame_bytes() - std::exchange(counted_bytes_, client_->get_frame_bytes());
  if (config_.is_healthy_profile()) {
    ++stats_.healthy_frame_count;
    if (last_frame_ && last_frame_->is_moving) stats_.frame_gap.add(now - last_frame_->time);
    if (last_frame_ && frame.kind != codec::FrameKind::delta) ++stats_.resync_count;
  }
  last_frame_ = {tick, now, !frame.has_flag(codec::frame_flag::still) && !is_paused_};
  if (meter_) meter_->record_frame(tick, now, stats_);
  if (join_start_time_) on_joined(now);

  if (!config_.is_healthy_profile()) client_->set_reading_paused(true);
  if (config_.profile == ViewerProfile::slow) {
    busy_until_ = std::max(busy_until_, now) + slow_frame_delay;
    read_timer_.set(busy_until_, [this] { client_->set_reading_paused(false); });
  }
}

/// A motion frame completes a key frame, so it does not count as a new frame.
void Bot::on_motion(const codec::Frame& frame) {
  if (config_.verifier) config_.verifier->add(frame);
  if (last_frame_) last_frame_->time = connector_.now();
}

void Bot::on_joined(TimePoint now) {
  stats_.join.add(now - std::exchange(join_start_time_, std::nullopt).value_or(now));
  join_time_ = now;
  consecutive_failure_count_ = 0;
  if (shutdown_time_) return;
  if (config_.profile == ViewerProfile::reconnecting) join_at(now + get_random_duration(1, 5));
  if (first_join_time_) return;
  first_join_time_ = now;
  if (config_.generator) schedule_command();
}

/// Returns the tick of `frame`. Throws `FrameError` if it is out of order.
Tick Bot::check_order(const codec::Frame& frame) const {
  codec::BitReader in(frame.body);
  const auto tick = static_cast<Tick>(in.read_varint());
  const bool is_in_order =
      frame.kind == codec::FrameKind::delta
          ? last_frame_ && tick - static_cast<Tick>(in.read_varint()) == last_frame_->tick
          : !last_frame_ || tick >= last_frame_->tick || allows_tick_rewind_;
  if (!is_in_order) throw codec::FrameError(fmt::format("tick {} is out of order", tick));
  return tick;
}

void Bot::schedule_command() {
  ScheduledCommand next = config_.generator();
  const TimePoint scheduled = first_join_time_.value_or(TimePoint{}) + next.offset;
  command_timer_.set(scheduled, [this, scheduled, command = std::move(next.command)] {
    if (is_connected() && pending_commands_.size() < max_pending_commands) {
      ++stats_.command_count;
      pending_commands_[++last_id_] = {scheduled, std::holds_alternative<command::Splash>(command)};
      client_->send(format_command(command, last_id_));
    } else {
      stats_.add_error("unsent",
                       "a player was disconnected or had 10000 pending commands when a command was due");
    }
    schedule_command();
  });
}

void Bot::on_response(bool is_ack, const Json& message) {
  const JsonObjectReader fields(message, "a response");
  const auto command = pending_commands_.extract(fields["id"].read_optional_int64(tick_range).value_or(0));
  if (!command) return;  // An error without an id precedes a close, which reports it.
  if (!is_ack) return stats_.add_failure("command_refused", client::parse_error_message(message));
  if (!command.mapped().is_splash) return;

  const AcknowledgedSplash splash{command.mapped().scheduled, fields["tick"].read_int64(tick_range)};
  config_.room_state->last_splash_tick = splash.tick;
  record_splash(splash);
  for (Bot* observer : config_.room_state->latency_observers) observer->record_splash(splash);
}

void Bot::record_splash(const AcknowledgedSplash& splash) {
  if (is_connected() && splash.scheduled >= join_time_) meter_->record_splash(splash, stats_);
}

bool Bot::should_receive_frames() const {
  return last_frame_ && !is_paused_ && (last_frame_->is_moving || config_.room_state->is_raining);
}

Duration Bot::get_random_duration(double min_seconds, double max_seconds) {
  return to_duration(min_seconds + (max_seconds - min_seconds) * generate_fraction(random_));
}

}  // namespace pond::load
