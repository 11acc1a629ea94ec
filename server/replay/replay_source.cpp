#include "replay/replay_source.hpp"

#include "async/run_on.hpp"

namespace pond {
namespace {

using namespace std::chrono_literals;

constexpr Duration playback_broadcast_interval = 250ms;  // still water sends no frames that carry the tick
constexpr Duration seek_retry_interval = 500ms;
constexpr Duration superseded_seek_timeout =
    500ms;  // a shorter seek finishes, so that scrubbing shows pictures
constexpr Duration fast_picture_interval = 33ms;

bool is_store_outage(const RequestError& error) {
  return error.get_code() == ErrorCode::not_stored || error.get_code() == ErrorCode::unconfirmed;
}

}  // namespace

ReplaySource::ReplaySource(EventLoop& loop, SourceExecutors executors,
                           std::shared_ptr<const ReplayIndex> index, PlaybackState playback,
                           std::string client_id)
    : PondSource(loop, std::move(executors), index->get_config().size),
      client_id_(std::move(client_id)),
      index_(std::move(index)),
      is_locked_(playback.locked),
      playback_(playback),
      tick_timer_(loop),
      retry_timer_(loop),
      cancel_timer_(loop) {}

void ReplaySource::update_playback(const message::Playback& request) {
  if (is_closed_) return;
  const bool was_picture_mode = is_picture_mode();
  playback_.playing = request.playing.value_or(playback_.playing);
  playback_.speed = request.speed.value_or(playback_.speed);
  playback_.loop = request.loop.value_or(playback_.loop);
  playback_.skip_idle = request.skip_idle.value_or(playback_.skip_idle);
  if (request.tick) return seek_to_tick(*request.tick);
  if (is_seeking_ || !player_) return;
  if (request.playing == true && player_->is_finished()) return seek_to_tick(0);
  if (was_picture_mode != is_picture_mode()) set_pond(player_->get_pond(), is_picture_mode());
  resume_playback();
}

void ReplaySource::set_suspended(bool is_suspended) {
  if (std::exchange(is_suspended_, is_suspended) == is_suspended) return;
  is_suspended ? tick_timer_.cancel() : on_subscribers_changed();
}

void ReplaySource::close(const RequestError& reason) {
  is_closed_ = true;
  seek_job_->cancel();
  tick_timer_.cancel();
  set_error(reason);
}

void ReplaySource::on_subscribers_changed() {
  if (!has_subscribers()) seek_job_->cancel();
  if (is_closed_ || is_seeking_) return;
  if (next_seek_tick_ && has_subscribers()) return seek_to_tick(*next_seek_tick_);
  if (!player_ && !has_subscribers()) return;
  player_ ? resume_playback() : seek_to_tick(playback_.tick);
}

HelloEvent ReplaySource::make_hello() {
  const Pond& pond = player_->get_pond();
  playback_.tick = pond.get_last_tick();
  return {.state = {pond.get_last_tick(), pond.get_settings()},
          .extra_messages = {make_shared_text(format_timeline(index_->get_timeline())),
                             make_shared_text(format_playback(playback_))}};
}

void ReplaySource::seek_to_tick(Tick tick) {
  tick_timer_.cancel();
  if (std::exchange(is_seeking_, true)) {
    next_seek_tick_ = tick;
    return cancel_timer_.set(seek_start_time_ + superseded_seek_timeout,
                             [job = seek_job_] { job->cancel(); });
  }
  next_seek_tick_.reset();
  clear_error();
  if (is_suspended_) return retry_seek(tick);
  using Player = std::shared_ptr<LogPlayer>;
  const auto create_player = [index = index_, tick](const Job& job) {
    return std::make_shared<LogPlayer>(index->create_player_at(tick, job));
  };
  seek_job_ = std::make_shared<Job>(client_id_);
  seek_start_time_ = get_loop().now();
  run_job<Player>(*get_job_executor(), seek_job_, create_player,
                  [self = weak_from_this(), &loop = get_loop(), tick](const Result<Player>& player) {
                    post_to(loop, self,
                            [tick, player](ReplaySource& source) { source.on_seek_complete(tick, player); });
                  });
}

/// Counts as seeking meanwhile, so a newer target replaces `tick`.
void ReplaySource::retry_seek(Tick tick) {
  is_seeking_ = true;
  retry_timer_.set(get_loop().now() + seek_retry_interval, [self = weak_from_this(), tick] {
    const auto source = self.lock();
    if (!source || source->is_closed_) return;
    source->is_seeking_ = false;
    source->seek_to_tick(std::exchange(source->next_seek_tick_, std::nullopt).value_or(tick));
  });
}

void ReplaySource::on_seek_complete(Tick tick, const Result<std::shared_ptr<LogPlayer>>& player) {
  is_seeking_ = false;
  cancel_timer_.cancel();
  if (is_closed_) return;
  if (!player && seek_job_->is_cancelled()) {  // Without viewers, the next one resumes it.
    next_seek_tick_ = next_seek_tick_.value_or(tick);
    return on_subscribers_changed();
  }
  if (!player && is_store_outage(player.get_error())) return retry_seek(tick);
  if (!player && !player_) return set_error(player.get_error());
  if (player) {
    player_ = *player;
  } else {
    playback_.playing = false;
    broadcast_text(format_error({}, player.get_error()));
  }
  set_pond(player_->get_pond(), is_picture_mode() || next_seek_tick_);
  if (next_seek_tick_) return seek_to_tick(*std::exchange(next_seek_tick_, std::nullopt));
  resume_playback();
}

void ReplaySource::resume_playback() {
  const Tick shown_tick = player_->get_pond().get_last_tick();
  schedule_.start(shown_tick, get_loop().now(), playback_.speed);
  broadcast_playback();
  schedule_next_tick();
}

void ReplaySource::schedule_next_tick() {
  if (!playback_.playing || is_suspended_ || !has_subscribers()) return tick_timer_.cancel();
  const TimePoint due_time = schedule_.get_due_time(player_->get_pond().get_next_tick());
  tick_timer_.set(is_picture_mode() ? std::max(due_time, get_loop().now() + fast_picture_interval) : due_time,
                  [self = weak_from_this()] {
                    const auto source = self.lock();
                    if (!source) return;
                    const auto result = Result<>::try_invoke([&] { source->play_due_ticks(); });
                    if (result) return;
                    // A failed read leaves the player in the middle of a tick, so it is replaced.
                    is_store_outage(result.get_error())
                        ? source->retry_seek(source->player_->get_pond().get_last_tick())
                        : source->close(result.get_error());
                  });
}

void ReplaySource::play_due_ticks() {
  const Pond& pond = player_->get_pond();
  if (player_->is_finished()) {
    if (playback_.loop) return seek_to_tick(0);
    return update_playback({.playing = false});
  }
  const TimePoint now = get_loop().now();
  bool has_changed = false;
  for (Tick due_count = schedule_.consume_due_ticks(pond.get_next_tick(), now);
       due_count > 0 && !player_->is_finished(); --due_count) {
    const Tick expected_tick = pond.get_next_tick();
    if (playback_.skip_idle) player_->skip_idle_ticks();
    schedule_.skip_ticks(pond.get_next_tick() - expected_tick);
    const PondSettings previous_settings = pond.get_settings();
    const TickResult result = player_->run_tick();
    has_changed = has_changed || result.has_changed_picture() || previous_settings != pond.get_settings();
    if (!is_picture_mode()) publish_tick(result);
  }
  if (is_picture_mode() && has_changed) set_pond(pond, true);
  if (now - last_broadcast_time_ >= playback_broadcast_interval) broadcast_playback();
  schedule_next_tick();
}

void ReplaySource::broadcast_playback() {
  last_broadcast_time_ = get_loop().now();
  playback_.tick = player_->get_pond().get_last_tick();
  broadcast_text(format_playback(playback_));
}

}  // namespace pond
