#include "cluster/relay.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "room/room_manager.hpp"

namespace pond::cluster {
namespace {

using namespace std::chrono_literals;

constexpr Duration relay_heartbeat_interval = 500ms;
constexpr Duration relay_reconnect_interval = 250ms;
constexpr Duration command_queue_timeout = 1s;  // a splash that appears later than this confuses its player
constexpr std::size_t max_commands_in_flight = 20'000;

}  // namespace

Relay::~Relay() {
  post_to(loop_, channel_, [](PeerChannel& channel) { channel.abort(); });
}

void Relay::join_room(const std::optional<RoomCreateOptions>& create_options, const std::string& key_hash,
                      ResultCallback<JoinResult> callback) {
  if (has_failed_) return callback(*last_error_);
  // Every join is a request to the owner, so that its key is checked against the current metadata.
  pending_joins_.push_back({create_options, key_hash, std::move(callback), shared_from_this()});
  send_message(to_owner::Join{key_hash});
  connect_to_owner();
}

void Relay::add_member(MemberInfo info) {
  info.on_metadata(metadata_);
  Member& member = members_[info.id];
  member.info = std::move(info);
  send_member(member);
}

void Relay::remove_member(PersonId id) {
  if (members_.erase(id) > 0) send_message(to_owner::RemoveMember{id});
}

void Relay::handle_presence_message(PersonId id, const PresenceMessage& presence) {
  if (std::holds_alternative<message::Introduce>(presence) && members_.contains(id)) {
    members_[id].introduction = presence;
  }
  send_message(to_owner::Presence{id, presence});
}

void Relay::submit_commands(std::vector<Command> commands, ResultCallback<Tick> callback) {
  if (last_error_) return callback(*last_error_);
  if (pending_commands_.size() + queued_commands_.size() >= max_commands_in_flight) {
    return callback(make_command_rate_error(std::to_string(max_commands_in_flight) + " relayed commands"));
  }
  if (!is_connected_) {
    queued_commands_.emplace_back(std::move(commands), std::move(callback));
    if (!queue_timer_.is_set()) start_timer(queue_timer_, command_queue_timeout, &Relay::on_queue_timeout);
    return;
  }
  // `self` keeps the channel open until the owner has the commands, even if the last member leaves.
  pending_commands_[++last_request_id_] = [self = shared_from_this(), callback = std::move(callback)](
                                              const Result<Tick>& tick) { callback(tick); };
  send_message(to_owner::SubmitCommands{last_request_id_, std::move(commands)});
}

void Relay::connect_to_owner() {
  if (has_failed_ || std::exchange(is_connecting_, true)) return;
  const auto creator = std::find_if(pending_joins_.begin(), pending_joins_.end(),
                                    [](const PendingJoin& join) { return join.create_options.has_value(); });
  if (!source_ && creator != pending_joins_.end()) create_options_ = creator->create_options;
  connector_(create_options_, [self = weak_from_this()](const Result<OwnerConnection>& connection) {
    if (const auto relay = self.lock()) return relay->on_connected(connection);
    if (connection) connection->channel->abort();
  });
}

void Relay::on_connected(const Result<OwnerConnection>& connection) {
  if (!connection) {
    is_connecting_ = false;
    const RequestError& error = connection.get_error();
    if (!source_ || !is_temporary(error.get_code())) return fail_permanently(error);
    reject_queued_requests(error);
    return start_timer(reconnect_timer_, relay_reconnect_interval, &Relay::connect_to_owner);
  }
  channel_ = connection->channel;
  if (source_ && source_->get_size() != connection->size) {
    return fail_permanently(
        {ErrorCode::conflict, fmt::format("this room was recreated with another size, {}x{}",
                                          connection->size.width, connection->size.height)});
  }
  if (!source_) source_ = std::make_shared<RelaySource>(loop_, connection->size);
  is_new_ = connection->is_new;
  is_connected_ = true;
  last_error_.reset();
  clock_offset_ = {};
  connection->channel->listen(
      [self = weak_from_this()](const Json& head, ByteSpan bytes) {
        if (const auto relay = self.lock()) relay->on_message(decode_message_to_relay(head, bytes));
      },
      [self = weak_from_this()] {
        if (const auto relay = self.lock()) relay->on_disconnected();
      });

  // First, so that the clock offset is known before any `ClockEvent` arrives.
  send_heartbeat();
  for (const auto& [id, member] : members_) send_member(member);
  source_->set_channel(connection->channel);
  for (const PendingJoin& join : pending_joins_) send_message(to_owner::Join{join.key_hash});
  queue_timer_.cancel();
  for (auto& [commands, callback] : std::exchange(queued_commands_, {})) {
    submit_commands(std::move(commands), std::move(callback));
  }
}

void Relay::on_message(const to_relay::Message& message) {
  // After `RoomClosed`, the channel stays open only for the results of pending commands.
  if (is_connected_ || std::holds_alternative<to_relay::CommandResult>(message)) {
    std::visit([this](const auto& alternative) { handle_message(alternative); }, message);
  }
  if (is_connected_ || !pending_commands_.empty()) return;
  if (const auto channel = channel_.lock()) channel->abort();
}

void Relay::handle_message(const to_relay::HeartbeatResponse& message) {
  clock_offset_.add_sample(message.sent_time, message.owner_time, loop_.now().time_since_epoch());
  source_->set_load_progress(message.load_progress);
  source_->set_clock_offset(clock_offset_.get_offset());
}

void Relay::handle_message(const to_relay::Metadata& message) {
  metadata_ = message.metadata;
  source_->get_tile_quota().reserve_wall_tiles(metadata_->wall.get());
  if (metadata_->key_hashes) create_options_.reset();  // a recreated room would have no keys
  for (const auto& [id, member] : members_) member.info.on_metadata(metadata_);
}

void Relay::handle_message(const to_relay::JoinResponse& /*message*/) {
  pending_joins_.at(0).callback(JoinResult{shared_from_this(), metadata_, std::exchange(is_new_, false)});
  pending_joins_.pop_front();
}

void Relay::handle_message(const to_relay::DisconnectMember& message) {
  const auto member = members_.find(message.person_id);
  if (member != members_.end()) member->second.info.disconnect(message.error);
}

void Relay::handle_message(const to_relay::CommandResult& message) {
  if (const auto callback = pending_commands_.extract(message.request_id)) callback.mapped()(message.tick);
}

void Relay::handle_message(const to_relay::RoomClosed& message) {
  is_connected_ = false;
  source_->set_channel(nullptr);
  if (!is_temporary(message.error.get_code())) fail_permanently(message.error);
}

void Relay::on_disconnected() {
  is_connected_ = is_connecting_ = false;
  channel_.reset();
  source_->set_channel(nullptr);
  const RequestError error(ErrorCode::unconfirmed,
                           "the room's server was lost, so this may or may not have been applied");
  for (const auto& [id, callback] : std::exchange(pending_commands_, {})) callback(error);
  // A migrating room has a new owner soon, so only repeated disconnects wait the full interval.
  const bool is_repeated =
      loop_.now() - std::exchange(last_disconnect_time_, loop_.now()) < 2 * relay_reconnect_interval;
  start_timer(reconnect_timer_, relay_reconnect_interval / (is_repeated ? 1 : 5), &Relay::connect_to_owner);
}

void Relay::fail_permanently(const RequestError& error) {
  if (source_) source_->set_error(error);
  reject_queued_requests(error);
  has_failed_ = true;
}

void Relay::send_heartbeat() {
  if (!is_connected_) return;
  send_message(to_owner::Heartbeat{loop_.now().time_since_epoch()});
  start_timer(heartbeat_timer_, relay_heartbeat_interval, &Relay::send_heartbeat);
}

void Relay::send_message(const to_owner::Message& message) const {
  if (const auto channel = channel_.lock(); channel && is_connected_) {
    channel->send(encode_message(message).head);
  }
}

void Relay::send_member(const Member& member) const {
  const MemberInfo& info = member.info;
  send_message(to_owner::AddMember{info.id, info.visitor_hash, info.page_id, info.screen,
                                   loop_.now() - info.joined_at});
  if (member.introduction) send_message(to_owner::Presence{info.id, *member.introduction});
}

void Relay::reject_queued_requests(const RequestError& error) {
  last_error_ = error;
  for (const auto& [commands, callback] : std::exchange(queued_commands_, {})) callback(error);
  for (const PendingJoin& join : std::exchange(pending_joins_, {})) join.callback(error);
}

void Relay::on_queue_timeout() {
  for (const auto& [commands, callback] : std::exchange(queued_commands_, {})) {
    callback(make_room_moving_error());
  }
}

void Relay::start_timer(Timer& timer, Duration delay, void (Relay::*action)()) {
  timer.set(loop_.now() + delay, [self = weak_from_this(), action] {
    if (const auto relay = self.lock()) std::invoke(action, *relay);
  });
}

}  // namespace pond::cluster
