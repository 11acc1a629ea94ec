#pragma once

#include <memory>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "web/query.hpp"
#include "web/services.hpp"

namespace pond::web {

/// One HTTP request: who sent it, and the means to respond. It is a local of the request's coroutine, on its
/// worker's thread. A handler responds once, or throws a `RequestError`, which becomes the response.
class RequestContext {
 public:
  RequestContext(Services& server_services, WorkerContext& worker_context, net::Request head,
                 std::weak_ptr<net::HttpExchange> exchange);

  /// Throws if the connection is past a limit of the server or of its IP address.
  void admit_connection() const;

  /// Throws if the connection has closed, as at shutdown. Call it before starting work after a wait.
  void check_connected() const;

  /// The room name or replay id in the path.
  const std::string& get_resource_name() const { return path_parameters.at(0); }

  /// The query as a JSON object, so that it is validated like a body.
  Json get_query() const { return parse_query(request.target); }

  /// Reads the body. Past `max_bytes` the response is 413, and the coroutine is destroyed.
  Awaitable<std::string> read_body(std::size_t max_bytes) const;

  /// Reads and parses a body of up to 1 MiB. An empty one is an empty object.
  Awaitable<Json> read_json_body();

  /// Throws unless the request has the operator's token.
  void require_operator() const { services.security.require_operator(client.credentials.key); }

  /// Returns the named room's metadata, or throws unless the client has that role. Call it again after a
  /// wait, during which the policy may change.
  SharedMetadata require_role(Role role) const;

  /// Loads the named room if the client has that role. `create_options` creates a missing room.
  RoomRef open_room(Role role, const std::optional<RoomCreateOptions>& create_options = {}) const;

  /// Counts `room` against the client's quota of ponds for as long as the result is held.
  template <class Handle>
  std::shared_ptr<Handle> with_room_quota(std::shared_ptr<Handle> room) const {
    Handle* const pointer = room.get();
    Quota::Permit permit =
        limiter->acquire_pond_permit(pointer, room->get_frame_source()->get_size().get_area());
    return {std::make_shared<std::pair<std::shared_ptr<Handle>, Quota::Permit>>(std::move(room),
                                                                                std::move(permit)),
            pointer};
  }

  /// Counts a temporary copy of a pond against the client's and the server's cells while the result is held.
  Quota::Permit reserve_cells(Size pond_size) const;

  /// Returns the request's job. From a second after this call, it is cancelled if the client has
  /// disconnected or `is_time_limited` is set.
  JobPtr create_job(bool is_time_limited = false);

  /// See `ClientLimiter::consume_or_throw`.
  void consume_or_throw(Resource resource, std::size_t amount) const {
    limiter->consume_or_throw(resource, static_cast<double>(amount), worker.loop.now());
  }

  /// One of the client's concurrent uploads, openings and forks of replays.
  Quota::Permit acquire_replay_permit() const;

  /// Charges the client's `replay_seconds` for the time until the result is destroyed.
  std::shared_ptr<const void> charge_elapsed_time() const;

  void respond(net::Response response);
  void respond(const Json& json, unsigned status = 200);

  /// Sends `head`, and then the body that the created source produces.
  void stream(net::Response head, const net::HttpExchange::BodySourceFactory& create_source);

  /// Throws unless this is a WebSocket upgrade. From then on errors are sent over the socket, because a page
  /// cannot read the HTTP response to an upgrade.
  void expect_websocket();

  /// Accepts the WebSocket and gives it to the handler that `create_handler` returns.
  Awaitable<> upgrade(const net::WebSocketHandlerFactory& create_handler);

  /// Passes the connection to `take_connection`, which then responds.
  void hijack_connection(const std::function<void(net::HttpExchange&)>& take_connection);

  Awaitable<> respond_with_error(RequestError error);

  Services& services;
  WorkerContext& worker;
  const net::Request request;
  RoomService::Requester client;
  const std::shared_ptr<ClientLimiter> limiter;
  std::vector<std::string> path_parameters;  // the segments that match `*` in the route
  std::size_t body_bytes = 0;                // after `read_json_body`

 private:
  void poll_job(const JobPtr& job, bool is_time_limited);

  Timer job_timer_{worker.loop};
  std::weak_ptr<net::HttpExchange> exchange_;  // empty once the response has begun
  bool expects_websocket_ = false;
};

/// Runs `action(job)` as a job, and returns its value or throws its error.
template <class Action>
Awaitable<std::invoke_result_t<Action, Job&>> await_job(const RequestContext& context, const JobPtr& job,
                                                        Action action) {
  static_assert(std::is_trivially_destructible_v<Action>, "capture by reference");
  using T = std::invoke_result_t<Action, Job&>;
  context.check_connected();
  co_return co_await await_value<T>(
      [&](const ResultCallback<T>& callback) { run_job(context.services.jobs, job, action, callback); });
}

/// Acquires `amount` of a server-wide quota, or throws `server_full`. `unit` is for that message.
Quota::Permit acquire_or_throw(Quota& quota, std::string_view unit, std::size_t amount = 1);

/// Sends an `error` message. `id` is that of the rejected message, or empty.
void send_error(net::WebSocket& socket, std::string_view id, const RequestError& error);

/// Sends an `error` message and closes the socket.
void close_with_error(net::WebSocket& socket, const RequestError& error);

}  // namespace pond::web
