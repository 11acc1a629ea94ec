#include "web/request_context.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/beast/http/rfc7230.hpp>
#include <fmt/format.h>

#include "base/metrics.hpp"
#include "protocol/server_message.hpp"

namespace pond::web {
namespace {

constexpr std::string_view pond_subprotocol = "pond";
constexpr std::size_t messages_per_request = 4;
constexpr std::size_t max_json_body_bytes = 1 << 20;
constexpr std::chrono::seconds job_time_limit{1};
constexpr std::chrono::milliseconds disconnect_poll_interval{250};

boost::beast::http::token_list get_subprotocols(const net::Request& request) {
  return boost::beast::http::token_list(request.get_header("sec-websocket-protocol"));
}

/// A browser cannot set a WebSocket's headers, so it sends credentials as subprotocols.
Credentials parse_credentials(const net::Request& request) {
  Credentials credentials{{}, std::string(request.get_header("pond-visitor"))};
  const auto read_suffix = [](std::string_view text, std::string_view prefix, std::string& output) {
    if (boost::istarts_with(text, prefix)) output = text.substr(prefix.size());
  };
  read_suffix(request.get_header("authorization"), "Bearer ", credentials.key);
  // Pages leave Authorization to a proxy that asks for a password.
  if (const auto key = request.get_header("pond-key"); !key.empty()) credentials.key = key;
  for (const std::string_view subprotocol : get_subprotocols(request)) {
    read_suffix(subprotocol, "key.", credentials.key);
    read_suffix(subprotocol, "visitor.", credentials.visitor);
  }
  return credentials;
}

}  // namespace

RequestContext::RequestContext(Services& server_services, WorkerContext& worker_context, net::Request head,
                               std::weak_ptr<net::HttpExchange> exchange)
    : services(server_services),
      worker(worker_context),
      request(std::move(head)),
      client{worker.loop, services.security.get_client_address(request), parse_credentials(request), {}},
      limiter(services.get_limiter(client.ip_address)),
      exchange_(std::move(exchange)) {
  client.client_id = net::get_network_prefix(client.ip_address);
}

void RequestContext::admit_connection() const {
  if (request.admission_error) throw RequestError(*request.admission_error);
  consume_or_throw(Resource::messages, messages_per_request);
  const auto exchange = exchange_.lock();
  if (!exchange || client.ip_address == request.peer) return;  // the listener has counted the peer
  exchange->set_address_permit(nullptr);  // a proxy may have used this connection for another client
  exchange->set_address_permit(limiter->acquire_connection_permit());
}

void RequestContext::check_connected() const {
  if (exchange_.expired()) throw make_shutdown_error();
}

Awaitable<std::string> RequestContext::read_body(std::size_t max_bytes) const {
  check_connected();
  std::string body;
  co_await await_value([&](const ResultCallback<>& callback) {
    exchange_.lock()->read_body(max_bytes, [&body, callback](std::string text) {
      body = std::move(text);
      callback({});
    });
  });
  co_return body;
}

Awaitable<Json> RequestContext::read_json_body() {
  const std::string body = co_await read_body(max_json_body_bytes);
  body_bytes = body.size();
  consume_or_throw(Resource::input_bytes, body_bytes);
  if (body.empty()) co_return Json::object();
  co_return parse_json(body);
}

SharedMetadata RequestContext::require_role(Role role) const {
  SharedMetadata metadata = services.rooms.get_catalog().describe(get_resource_name()).metadata;
  pond::require_role(role, *metadata, client.credentials);
  return metadata;
}

RoomRef RequestContext::open_room(Role role, const std::optional<RoomCreateOptions>& create_options) const {
  check_connected();
  if (create_options && !services.rooms.get_catalog().contains(get_resource_name())) {
    consume_or_throw(Resource::new_rooms, 1);
  }
  return with_room_quota(
      services.rooms.open(get_resource_name(), role, client.credentials, create_options, client.client_id));
}

Quota::Permit RequestContext::reserve_cells(Size pond_size) const {
  const auto permits = std::make_shared<std::pair<Quota::Permit, Quota::Permit>>();
  permits->first = limiter->acquire_cell_permit(permits.get(), Rect::from_size(pond_size));
  permits->second = services.rooms.reserve_cells(pond_size.get_area());
  return permits;
}

JobPtr RequestContext::create_job(bool is_time_limited) {
  auto job = std::make_shared<Job>(client.client_id);
  job_timer_.set(worker.loop.now() + job_time_limit, [=, this] { poll_job(job, is_time_limited); });
  return job;
}

void RequestContext::poll_job(const JobPtr& job, bool is_time_limited) {
  const auto exchange = exchange_.lock();
  if (is_time_limited || !exchange || exchange->has_disconnected()) return job->cancel();
  job_timer_.set(worker.loop.now() + disconnect_poll_interval, [=, this] { poll_job(job, false); });
}

Quota::Permit RequestContext::acquire_replay_permit() const {
  consume_or_throw(Resource::replay_seconds, 0);
  return limiter->acquire_job_permit();
}

std::shared_ptr<const void> RequestContext::charge_elapsed_time() const {
  return {nullptr, [this, start = worker.loop.now()](const void* /*null*/) {
            const TimePoint now = worker.loop.now();
            limiter->charge(Resource::replay_seconds, std::chrono::duration<double>(now - start).count(),
                            now);
          }};
}

void RequestContext::respond(net::Response response) {
  services.security.add_security_headers(request, response);
  if (const auto exchange = std::exchange(exchange_, {}).lock()) exchange->respond(std::move(response));
}

void RequestContext::respond(const Json& json, unsigned status) {
  respond(net::Response::create("application/json", to_text(json) + '\n', status));
}

void RequestContext::stream(net::Response head, const net::HttpExchange::BodySourceFactory& create_source) {
  services.security.add_security_headers(request, head);
  if (const auto exchange = exchange_.lock()) exchange->stream(std::move(head), create_source);
  exchange_.reset();
}

void RequestContext::expect_websocket() {
  if (!request.is_websocket_upgrade) {
    throw RequestError(ErrorCode::bad_request, "this URL requires a WebSocket upgrade");
  }
  expects_websocket_ = true;
}

Awaitable<> RequestContext::upgrade(const net::WebSocketHandlerFactory& create_handler) {
  expect_websocket();
  if (exchange_.expired()) co_return;
  const std::string subprotocol(get_subprotocols(request).exists(pond_subprotocol) ? pond_subprotocol : "");
  co_await await_value([&](const ResultCallback<>& callback) {
    std::exchange(exchange_, {})
        .lock()
        ->upgrade(subprotocol, [&create_handler, callback](net::WebSocket& socket) {
          const auto handler = Result<std::shared_ptr<net::WebSocketHandler>>::try_invoke(
              [&] { return create_handler(socket); });
          if (!handler) close_with_error(socket, handler.get_error());
          callback({});
          return handler ? *handler : nullptr;
        });
  });
}

void RequestContext::hijack_connection(const std::function<void(net::HttpExchange&)>& take_connection) {
  if (const auto exchange = exchange_.lock()) take_connection(*exchange);
  exchange_.reset();
}

Awaitable<> RequestContext::respond_with_error(RequestError error) {
  if (!expects_websocket_) co_return respond(net::Response::from_error(error));
  const net::WebSocketHandlerFactory reject = [&](net::WebSocket& socket) {
    close_with_error(socket, error);
    return nullptr;
  };
  co_await upgrade(reject);
}

Quota::Permit acquire_or_throw(Quota& quota, std::string_view unit, std::size_t amount) {
  if (auto permit = quota.try_acquire(amount)) return permit;
  throw RequestError(
      ErrorCode::server_full,
      fmt::format("the server handles at most {} {} at once; try again soon", quota.get_limit(), unit));
}

void send_error(net::WebSocket& socket, std::string_view id, const RequestError& error) {
  get_metrics().count_error(get_name(error.get_code()));
  socket.send_text(make_shared_text(format_error(id, error)));
}

void close_with_error(net::WebSocket& socket, const RequestError& error) {
  send_error(socket, {}, error);
  socket.close(is_temporary(error.get_code()) ? net::CloseCode::try_again_later : net::CloseCode::policy);
}

}  // namespace pond::web
