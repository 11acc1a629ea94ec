#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>

#include "cluster/clock_offset.hpp"
#include "cluster/peer_messages.hpp"
#include "cluster/relay_source.hpp"
#include "room/room_handle.hpp"

namespace pond::cluster {

/// A channel to a room's owner, which has opened the room.
struct OwnerConnection {
  std::shared_ptr<PeerChannel> channel;
  Size size;
  bool is_new = false;  // this connection created the room
};

/// The proxy through which this server's clients use a room. A local room has one too, so that its clients
/// stay connected when it migrates. It belongs to its loop's thread.
class Relay final : public RoomHandle, public std::enable_shared_from_this<Relay> {
 public:
  /// Connects to the room's owner, and calls the callback on the relay's thread.
  using OwnerConnector =
      std::function<void(const std::optional<RoomCreateOptions>&, ResultCallback<OwnerConnection>)>;

  Relay(EventLoop& loop, OwnerConnector connector)
      : loop_(loop),
        connector_(std::move(connector)),
        heartbeat_timer_(loop),
        reconnect_timer_(loop),
        queue_timer_(loop) {}
  ~Relay() override;

  /// With `create_options`, creates the room if it does not exist.
  void join_room(const std::optional<RoomCreateOptions>& create_options, const std::string& key_hash,
                 ResultCallback<JoinResult> callback);

  std::shared_ptr<FrameSource> get_frame_source() override { return source_; }
  void add_member(MemberInfo info) override;
  void remove_member(PersonId id) override;
  void handle_presence_message(PersonId id, const PresenceMessage& presence) override;
  void submit_commands(std::vector<Command> commands, ResultCallback<Tick> callback) override;

  // Thread-safe.
  EventLoop& get_loop() const { return loop_; }
  bool has_failed() const { return has_failed_; }

 private:
  struct Member {
    MemberInfo info;
    std::optional<PresenceMessage> introduction;
  };

  struct PendingJoin {
    std::optional<RoomCreateOptions> create_options;
    std::string key_hash;
    ResultCallback<JoinResult> callback;
    std::shared_ptr<Relay> relay;  // keeps it alive until the response
  };

  void connect_to_owner();
  void on_connected(const Result<OwnerConnection>& connection);
  void on_disconnected();
  void on_message(const to_relay::Message& message);
  void handle_message(const to_relay::HeartbeatResponse& message);
  void handle_message(const to_relay::Metadata& message);
  void handle_message(const to_relay::JoinResponse& message);
  void handle_message(const to_relay::DisconnectMember& message);
  void handle_message(const to_relay::CommandResult& message);
  void handle_message(const to_relay::RoomClosed& message);
  void handle_message(const to_relay::ViewEvent& message) { source_->handle_view_event(message); }
  void send_heartbeat();
  void send_member(const Member& member) const;
  void send_message(const to_owner::Message& message) const;
  void fail_permanently(const RequestError& error);
  void reject_queued_requests(const RequestError& error);
  void on_queue_timeout();
  void start_timer(Timer& timer, Duration delay, void (Relay::*action)());

  EventLoop& loop_;
  OwnerConnector connector_;
  std::shared_ptr<RelaySource> source_;              // null until the first connection
  std::optional<RoomCreateOptions> create_options_;  // to recreate a room that was never stored
  SharedMetadata metadata_;
  bool is_new_ = false;

  std::weak_ptr<PeerChannel> channel_;
  bool is_connected_ = false;               // the channel is open, and the room has not closed
  bool is_connecting_ = false;              // stays true until the channel closes
  std::optional<RequestError> last_error_;  // of the last connection attempt
  std::atomic<bool> has_failed_ = false;
  ClockOffsetEstimator clock_offset_;

  std::deque<PendingJoin> pending_joins_;
  std::map<PersonId, Member> members_;
  std::map<std::uint64_t, ResultCallback<Tick>> pending_commands_;  // by request ID
  std::uint64_t last_request_id_ = 0;
  std::vector<std::pair<std::vector<Command>, ResultCallback<Tick>>> queued_commands_;  // while disconnected

  TimePoint last_disconnect_time_;
  Timer heartbeat_timer_;
  Timer reconnect_timer_;
  Timer queue_timer_;
};

}  // namespace pond::cluster
