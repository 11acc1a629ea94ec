#include "cluster/remote_monitor.hpp"

namespace pond::cluster {
namespace {

// After a restart of Redis, a live server is unregistered for up to a second.
constexpr int missed_polls_until_dead = 8;

}  // namespace

RoomSummary summarize_room(const StoredRoom& room) {
  const auto metadata = std::make_shared<const RoomMetadata>(room.parse_metadata());
  return {room.name, room.header.get_or_throw().config, metadata};
}

void RemoteMonitor::fetch_room(const std::string& room, ResultCallback<std::optional<RoomSummary>> callback) {
  registry_.inspect_room(
      room, [callback = std::move(callback)](const Result<std::optional<StoredRoom>>& stored) {
        callback(Result<std::optional<RoomSummary>>::try_invoke(
            [&] { return stored.get_or_throw() ? std::optional(summarize_room(**stored)) : std::nullopt; }));
      });
}

void RemoteMonitor::refresh_history(const std::string& room, ResultCallback<> callback) {
  fetch_room(room,
             [this, room, callback = std::move(callback)](const Result<std::optional<RoomSummary>>& found) {
               if (!found && is_temporary(found.get_error().get_code())) {
                 replays_.suspend_room_histories(room);
                 return callback(found.get_error());
               }
               // A room that has had no command has no log, and the default metadata.
               replays_.apply_metadata(room, !found   ? nullptr
                                             : *found ? (*found)->metadata
                                                      : std::make_shared<const RoomMetadata>());
               callback({});
             });
}

net::SharedUpstreamState RemoteMonitor::watch_server(const std::string& name) {
  const std::lock_guard lock(mutex_);
  auto state = servers_[name].state.lock();
  if (!state) state = std::make_shared<std::atomic<net::UpstreamState>>();
  *state = net::UpstreamState::alive;  // it has just completed a handshake
  servers_[name] = {state};
  return state;
}

void RemoteMonitor::poll() {
  if (pending_poll_count_ > 0) return;
  for (const std::string& room : replays_.list_watched_rooms()) {
    ++pending_poll_count_;
    refresh_history(room, [this](const Result<>& /*refreshed*/) { --pending_poll_count_; });
  }

  std::unique_lock lock(mutex_);
  std::erase_if(servers_, [](const auto& entry) { return entry.second.state.expired(); });
  const auto servers = servers_;
  lock.unlock();
  for (const auto& entry : servers) {
    ++pending_poll_count_;
    registry_.find_server(entry.first, [this, name = entry.first](const auto& peer) {
      --pending_poll_count_;
      on_server_polled(name, peer);
    });
  }
}

void RemoteMonitor::on_server_polled(const std::string& name,
                                     const Result<std::optional<redis::Peer>>& peer) {
  const std::lock_guard lock(mutex_);
  const auto found = servers_.find(name);
  const auto state = found == servers_.end() ? nullptr : found->second.state.lock();
  if (!state) return;
  int& missed_count = found->second.missed_poll_count;
  if (!peer) {  // Without Redis, all that is known is that this server's own registration has ended.
    if (registration_.get_term() == 0) *state = net::UpstreamState::suspect;
  } else if (*peer) {
    missed_count = 0;
    *state = net::UpstreamState::alive;
  } else {
    *state =
        ++missed_count < missed_polls_until_dead ? net::UpstreamState::suspect : net::UpstreamState::dead;
  }
}

}  // namespace pond::cluster
