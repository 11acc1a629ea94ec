#include "cluster/relay_session.hpp"

#include <map>
#include <set>
#include <utility>

#include "cluster/peer_messages.hpp"

namespace pond::cluster {
namespace {

void send_to_relay(PeerChannel& channel, const to_relay::Message& message) {
  const auto [head, bytes] = encode_message(message);
  channel.send(head, bytes);
}

/// Forwards the events of one view to the relay.
class RemoteSubscriber final : public FrameSubscriber {
 public:
  RemoteSubscriber(PeerChannelPtr channel, ViewId view_id)
      : channel_(std::move(channel)), view_id_(view_id) {}

  void on_event(const StreamEvent& event) override {
    // The relay reconnects after a temporary error of the room, and its viewers stay connected.
    if (const auto* error = std::get_if<RequestError>(&event)) {
      return send_to_relay(*channel_, to_relay::RoomClosed{*error});
    }
    send_to_relay(*channel_, to_relay::ViewEvent{view_id_, event});
  }

 private:
  PeerChannelPtr channel_;
  ViewId view_id_;
};

/// The owner's end of a relay's channel. It belongs to the channel's thread.
class RelaySession : public std::enable_shared_from_this<RelaySession> {
 public:
  RelaySession(PeerChannelPtr channel, RoomManager& rooms, RoomRef room)
      : channel_(std::move(channel)),
        rooms_(rooms),
        room_(std::move(room)),
        source_(room_->get_frame_source()) {}

  ~RelaySession() {
    for (const auto& [id, view] : views_) post_unsubscribe(source_, view.subscription);
    for (const PersonId id : member_ids_) post_to_room([id](Room& room) { room.remove_member(id); });
  }

  RelaySession(const RelaySession&) = delete;
  RelaySession& operator=(const RelaySession&) = delete;

  void on_message(const Json& head) {
    std::visit([this](auto&& message) { handle_message(std::forward<decltype(message)>(message)); },
               decode_message_to_owner(head, source_->get_size()));
  }

 private:
  struct RemoteSubscription {
    std::shared_ptr<RemoteSubscriber> subscriber;
    SubscriptionPtr subscription;
    Quota::Permit tile_permit;
  };

  template <class Action>
  void post_to_room(Action action) const {
    source_->get_loop().post([room = room_, action = std::move(action)]() mutable { action(*room); });
  }

  /// Returns a thread-safe function that sends a message to the relay.
  auto make_message_sender() {
    return
        [&loop = channel_->get_loop(), channel = std::weak_ptr(channel_)](const to_relay::Message& message) {
          post_to(loop, channel, [message](PeerChannel& target) { send_to_relay(target, message); });
        };
  }

  void handle_message(const to_owner::Heartbeat& message) {
    send_to_relay(*channel_, to_relay::HeartbeatResponse{message.sent_time,
                                                         channel_->get_loop().now().time_since_epoch(),
                                                         source_->get_load_progress()});
  }

  void handle_message(const to_owner::Join& message) {
    rooms_.get_catalog().record_key_use(room_->name, message.key_hash);
    send_metadata();
    send_to_relay(*channel_, to_relay::JoinResponse{});
  }

  void handle_message(const to_owner::Subscribe& message) {
    if (!views_.contains(message.view_id)) {
      const auto permit = Result<Quota::Permit>::try_invoke(
          [&] { return source_->get_tile_quota().acquire_permit(message.view); });
      if (!permit) {
        // Every new viewer waits for a hello event, so the error is sent in its place.
        if (message.mode.hello) {
          send_to_relay(*channel_, to_relay::ViewEvent{message.view_id, permit.get_error()});
        }
        return;
      }
      const auto subscriber = std::make_shared<RemoteSubscriber>(channel_, message.view_id);
      views_[message.view_id] = {
          subscriber,
          std::make_shared<const Subscription>(Subscription{channel_->get_loop(), message.view, subscriber}),
          *permit};
    }
    post_subscribe(source_, views_.at(message.view_id).subscription, message.mode);
  }

  void handle_message(const to_owner::Unsubscribe& message) {
    if (const auto view = views_.extract(message.view_id)) {
      post_unsubscribe(source_, view.mapped().subscription);
    }
  }

  void handle_message(const to_owner::AddMember& message) {
    const PersonId id = message.person_id;
    member_ids_.insert(id);
    const TimePoint joined_at = channel_->get_loop().now() - message.age;
    MemberInfo member{id, message.visitor_hash, message.page_id, message.screen, joined_at, {}, {}};
    member.on_metadata = [&loop = channel_->get_loop(), self = weak_from_this(),
                          last_metadata = last_notified_metadata_](const SharedMetadata& metadata) {
      if (std::exchange(*last_metadata, metadata) != metadata) {
        post_to(loop, self, [](RelaySession& session) { session.send_metadata(); });
      }
    };
    member.disconnect = [id, send_message = make_message_sender()](const RequestError& error) {
      send_message(to_relay::DisconnectMember{id, error});
    };
    post_to_room([member](Room& room) { room.add_member(member); });
  }

  void handle_message(const to_owner::RemoveMember& message) {
    member_ids_.erase(message.person_id);
    post_to_room([message](Room& room) { room.remove_member(message.person_id); });
  }

  void handle_message(const to_owner::Presence& presence) {
    post_to_room(
        [presence](Room& room) { room.handle_presence_message(presence.person_id, presence.message); });
  }

  void handle_message(to_owner::SubmitCommands message) {
    const ResultCallback<Tick> callback = [id = message.request_id,
                                           send_message = make_message_sender()](const Result<Tick>& tick) {
      send_message(to_relay::CommandResult{id, tick});
    };
    post_to_room([commands = std::move(message.commands), callback](Room& room) mutable {
      room.submit_commands(std::move(commands), callback);
    });
  }

  /// Reads the current metadata, so that the relay never reverts to an older access policy.
  void send_metadata() {
    try {
      const SharedMetadata metadata = rooms_.describe(room_->name).metadata;
      if (std::exchange(last_sent_metadata_, metadata) != metadata) {
        send_to_relay(*channel_, to_relay::Metadata{metadata});
      }
    } catch (const RequestError& error) {
      send_to_relay(*channel_, to_relay::RoomClosed{error});
    }
  }

  PeerChannelPtr channel_;
  RoomManager& rooms_;
  RoomRef room_;
  std::shared_ptr<FrameSource> source_;
  std::map<ViewId, RemoteSubscription> views_;
  std::set<PersonId> member_ids_;
  SharedMetadata last_sent_metadata_;
  // Only the room's thread accesses the value.
  std::shared_ptr<SharedMetadata> last_notified_metadata_ = std::make_shared<SharedMetadata>();
};

}  // namespace

void start_relay_session(const PeerChannelPtr& channel, RoomManager& rooms, RoomRef room) {
  const auto session = std::make_shared<RelaySession>(channel, rooms, std::move(room));
  channel->listen([session](const Json& head, ByteSpan /*bytes*/) { session->on_message(head); }, [] {});
}

}  // namespace pond::cluster
