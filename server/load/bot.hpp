#pragma once

#include <atomic>
#include <map>
#include <optional>

#include "load/command_generator.hpp"
#include "load/frame_verifier.hpp"
#include "load/latency_meter.hpp"

namespace pond::load {

class Bot;

/// State shared by the bots of one room. Its players and latency observers all run on one thread.
struct SharedRoomState {
  client::ServerUrl socket_url;
  bool is_raining = false;
  std::vector<Bot*> latency_observers;      // viewers that measure the latency of every splash
  std::atomic<Tick> last_splash_tick = -1;  // readable from any thread
};

/// How a viewer bot reads its connection.
enum class ViewerProfile {
  steady,
  reconnecting,  // disconnects and rejoins every 1 to 5 s
  slow,          // pauses reading for 50 ms after each frame
  stalled,       // stops reading after its first frame
};

/// The parameters of one bot.
struct BotConfig {
  SharedRoomState* room_state = nullptr;
  Duration join_delay{};
  ViewerProfile profile = ViewerProfile::steady;
  CommandGenerator generator{};  // null for a viewer
  bool is_latency_observer = false;
  std::shared_ptr<FrameVerifier> verifier{};  // null if the bot does not decode
  std::uint64_t seed = 0;

  /// Whether the bot reads at full speed, and so counts in latency and frame rate statistics.
  bool is_healthy_profile() const {
    return profile == ViewerProfile::steady || profile == ViewerProfile::reconnecting;
  }
};

/// One simulated client. It reconnects with backoff, as the web client does. Runs on the thread of
/// `connector`.
class Bot final : client::RoomListener {
 public:
  /// Joins at `start` + `bot_config.join_delay`. `stats` must outlive the bot.
  Bot(client::Connector& connector, LoadStats& stats, BotConfig bot_config, TimePoint start);

  /// Stops sending commands and reconnecting. Pending responses and frames are still received.
  void begin_shutdown();

  /// Whether all responses and frames that were pending at `begin_shutdown` have arrived.
  bool is_drained() const;

  /// Records an error for each response or frame that is still pending, and disconnects.
  void finish();

  /// Whether the first join has succeeded or failed.
  bool has_attempted_join() const { return first_join_time_ || consecutive_failure_count_ > 0; }

  bool is_connected() const { return last_frame_.has_value(); }

 private:
  struct LastFrame {
    Tick tick;
    TimePoint time;
    bool is_moving;  // if true, the next tick produces a frame
  };

  struct PendingCommand {
    TimePoint scheduled;
    bool is_splash;  // other commands need not change the picture
  };

  void on_message(std::string_view type, const Json& message) override;
  void on_frame(const codec::Frame& frame) override;
  void on_failure(const client::ClientError& failure) override;

  void join(TimePoint scheduled);
  void join_at(TimePoint when);
  void on_motion(const codec::Frame& frame);
  void on_joined(TimePoint now);
  Tick check_order(const codec::Frame& frame) const;
  void schedule_command();
  void on_response(bool is_ack, const Json& message);
  void record_splash(const AcknowledgedSplash& splash);
  void disconnect();
  bool should_receive_frames() const;
  Duration get_random_duration(double min_seconds, double max_seconds);

  client::Connector& connector_;
  LoadStats& stats_;
  BotConfig config_;
  std::minstd_rand random_;
  Timer join_timer_;
  Timer command_timer_;
  Timer read_timer_;
  std::optional<TimePoint> first_join_time_;
  std::optional<TimePoint> shutdown_time_;
  int consecutive_failure_count_ = 0;
  std::uint64_t last_id_ = 0;

  // State of the current connection.
  std::optional<client::RoomClient> client_;
  std::optional<TimePoint> join_start_time_;  // until the first frame
  TimePoint join_time_;
  std::optional<LastFrame> last_frame_;
  bool is_paused_ = false;
  bool allows_tick_rewind_ = false;  // set by a `clock` message, as after recovery from the log
  std::uint64_t counted_bytes_ = 0;
  TimePoint busy_until_;  // used only by the slow profile
  std::map<std::uint64_t, PendingCommand> pending_commands_;
  std::unique_ptr<LatencyMeter> meter_;  // only for players and latency observers
};

}  // namespace pond::load
