#include "redis/cluster_registry.hpp"

namespace pond::redis {
namespace {

void ignore_reply(const Result<Reply>& /*reply*/) {}

}  // namespace

template <class T, class Read>
void ClusterRegistry::send_query(const std::string& action, const std::string& room,
                                 const ScriptArguments& arguments, ResultCallback<T> callback, Read read) {
  if (const auto error = store_.get_registration().get_error()) return callback(*error);
  store_.send(action, room, arguments, [callback = std::move(callback), read](const Result<Reply>& reply) {
    if (reply) return callback(Result<T>::try_invoke([&] { return read(*reply); }));
    const bool is_timeout = reply.get_error().get_code() == ErrorCode::unconfirmed;
    callback(is_timeout ? make_redis_timeout_error() : reply.get_error());
  });
}

void ClusterRegistry::claim_room(const std::string& room, ClaimPurpose purpose, std::size_t max_rooms,
                                 ResultCallback<ClaimResult> callback) {
  constexpr std::array purpose_names = {"open", "visit", "create"};
  send_query("claim", room, {purpose_names.at(static_cast<std::size_t>(purpose)), std::to_string(max_rooms)},
             std::move(callback), [](const Reply& reply) {
               ClaimResult claim;
               if (!reply.is_nil) claim.owner = {reply.items.at(0).text, reply.items.at(1).text};
               if (reply.items.size() > 2) claim.room = parse_stored_room(reply.items[2]);
               return claim;
             });
}

void ClusterRegistry::inspect_room(const std::string& room,
                                   ResultCallback<std::optional<StoredRoom>> callback) {
  send_query("inspect", room, {}, std::move(callback), parse_stored_room);
}

void ClusterRegistry::release(const std::string& room) {
  store_.send("release", room, {}, ignore_reply);
}

void ClusterRegistry::record_usage(const std::string& room, std::size_t connections) {
  store_.send("record_usage", room, {std::to_string(connections)}, ignore_reply);
}

void ClusterRegistry::find_server(const std::string& name, ResultCallback<std::optional<Peer>> callback) {
  send_query("get_address", {}, {name}, std::move(callback), [name](const Reply& reply) {
    return reply.is_nil ? std::nullopt : std::optional(Peer{name, reply.text});
  });
}

void ClusterRegistry::list_public(std::size_t offset, std::size_t limit,
                                  ResultCallback<PublicRooms> callback) {
  send_query("list_public", {}, {std::to_string(offset), std::to_string(offset + limit - 1)},
             std::move(callback), [](const Reply& reply) {
               PublicRooms rooms{static_cast<std::size_t>(reply.items.at(0).number), {}};
               for (const Reply& item : reply.items.at(1).items) {
                 if (auto room = parse_stored_room(item.items.at(0))) {
                   rooms.page.emplace_back(*room, item.items.at(1).number);
                 }
               }
               return rooms;
             });
}

void ClusterRegistry::list_expired(Duration idle_duration,
                                   ResultCallback<std::vector<std::string>> callback) {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(idle_duration).count();
  send_query("list_expired", {}, {std::to_string(seconds)}, std::move(callback), [](const Reply& reply) {
    std::vector<std::string> names;
    for (const Reply& item : reply.items) names.push_back(item.text);
    return names;
  });
}

}  // namespace pond::redis
