#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "protocol/client_message.hpp"
#include "storage/replay_index.hpp"
#include "stream/pond_source.hpp"
#include "stream/tick_schedule.hpp"

namespace pond {

/// Plays a log, at one position for all viewers. Playback stops while there are no subscribers. On the replay
/// loop.
class ReplaySource final : public PondSource, public std::enable_shared_from_this<ReplaySource> {
 public:
  /// Each seek is a job of `client_id`.
  ReplaySource(EventLoop& loop, SourceExecutors executors, std::shared_ptr<const ReplayIndex> index,
               PlaybackState playback, std::string client_id);

  /// Applies the fields that are set in `request`.
  void update_playback(const message::Playback& request);

  /// While suspended, it neither plays nor seeks. Its viewers stay connected.
  void set_suspended(bool is_suspended);

  /// Stops permanently, and disconnects every viewer with `reason`.
  void close(const RequestError& reason);

  // Thread-safe.
  const std::shared_ptr<const ReplayIndex>& get_index() const { return index_; }
  bool is_locked() const { return is_locked_; }

 private:
  void on_subscribers_changed() override;
  HelloEvent make_hello() override;

  /// A paused picture must be exact, and deltas above twice the normal speed would overload a decoder.
  bool is_picture_mode() const { return !playback_.playing || playback_.speed > 2; }

  void seek_to_tick(Tick tick);
  void on_seek_complete(Tick tick, const Result<std::shared_ptr<LogPlayer>>& player);
  void retry_seek(Tick tick);
  void resume_playback();
  void schedule_next_tick();
  void play_due_ticks();
  void broadcast_playback();

  std::string client_id_;
  std::shared_ptr<const ReplayIndex> index_;
  bool is_locked_;
  PlaybackState playback_;
  std::shared_ptr<LogPlayer> player_;
  bool is_closed_ = false;

  bool is_seeking_ = false;
  JobPtr seek_job_ = std::make_shared<Job>();  // of the latest seek
  TimePoint seek_start_time_;
  bool is_suspended_ = false;
  std::optional<Tick> next_seek_tick_;  // while scrubbing, only the latest target is kept

  TickSchedule schedule_;
  Timer tick_timer_;
  Timer retry_timer_;
  Timer cancel_timer_;  // for a superseded seek
  TimePoint last_broadcast_time_;
};

}  // namespace pond
