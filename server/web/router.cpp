#include "web/router.hpp"

#include <array>
#include <variant>

#include <boost/url/encode.hpp>
#include <boost/url/parse_path.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "web/handlers.hpp"

namespace pond::web {
namespace {

constexpr std::string_view assets_prefix = "/assets/";

/// An embedded HTML file.
struct Page {
  std::string_view path;
};

using SyncHandler = void (*)(RequestContext&);
using AsyncHandler = Awaitable<> (*)(RequestContext&);

/// Which server of a cluster handles a route: any, or the one that has what the first `*` names.
enum class RouteAffinity { none, room, room_or_new, replay };

/// Roles in a room are checked by the handlers.
enum class Precondition { none, operator_token, not_overloaded };

struct Route {
  std::string_view method;
  std::string_view pattern;  // `*` matches one segment
  std::variant<Page, SyncHandler, AsyncHandler> handler;
  RouteAffinity affinity = RouteAffinity::none;
  Precondition precondition = Precondition::none;
};

/// `location` is relative, so that the server works under any path prefix. The query is kept.
void redirect(RequestContext& context, const std::string& location) {
  const std::string& target = context.request.target;
  context.respond(net::Response{
      302, {{"Location", location + target.substr(std::min(target.find('?'), target.size()))}}});
}

void redirect_trailing_slash(RequestContext& context) {
  redirect(context, "../" + boost::urls::encode(context.get_resource_name(), boost::urls::unreserved_chars));
}

constexpr auto routes = std::to_array<Route>({
    {"GET", "/", [](RequestContext& context) { redirect(context, "rooms/main"); }},
    {"GET", "/rooms", [](RequestContext& context) { redirect(context, "rooms/"); }},
    {"GET", "/rooms/", Page{"lobby.html"}},
    {"GET", "/rooms/*", Page{"room.html"}},
    {"GET", "/rooms/*/", redirect_trailing_slash},
    {"GET", "/rooms/*/ws", join_room},
    {"GET", "/rooms/*/log", download_log, RouteAffinity::room},
    {"GET", "/rooms/*/frame.png", send_png, RouteAffinity::room},
    {"GET", "/rooms/*/stream.mjpg", stream_mjpeg, RouteAffinity::room, Precondition::not_overloaded},
    {"GET", "/history/*", Page{"replay.html"}},
    {"GET", "/history/*/", redirect_trailing_slash},
    {"GET", "/replays/*", Page{"replay.html"}},
    {"GET", "/replays/*/", redirect_trailing_slash},
    {"GET", "/replays/*/ws", join_replay, RouteAffinity::replay},
    {"GET", "/walls", [](RequestContext& context) { redirect(context, "walls/"); }},
    {"GET", "/walls/", Page{"wall.html"}},
    {"GET", "/walls/*", Page{"wall.html"}},
    {"GET", "/walls/*/", redirect_trailing_slash},
    {"GET", "/s/*", Page{"screen.html"}},
    {"GET", "/s/*/", redirect_trailing_slash},
    {"GET", "/operator", [](RequestContext& context) { redirect(context, "operator/"); }},
    {"GET", "/operator/", Page{"operator.html"}},
    {"GET", "/api/status", send_status, RouteAffinity::none, Precondition::operator_token},
    {"DELETE", "/api/status/rooms/*", delete_room_as_operator, RouteAffinity::room,
     Precondition::operator_token},
    {"GET", "/api/rooms", list_rooms},
    {"POST", "/api/rooms", create_room, RouteAffinity::none, Precondition::not_overloaded},
    {"GET", "/api/rooms/*", get_room, RouteAffinity::room},
    {"PATCH", "/api/rooms/*", change_policy, RouteAffinity::room},
    {"DELETE", "/api/rooms/*", delete_room, RouteAffinity::room},
    {"POST", "/api/rooms/*/commands", post_commands, RouteAffinity::room_or_new},
    {"POST", "/api/rooms/*/keys", replace_keys, RouteAffinity::room},
    {"DELETE", "/api/rooms/*/people/*", ban_person, RouteAffinity::room},
    {"POST", "/api/rooms/*/replays", open_history, RouteAffinity::room, Precondition::not_overloaded},
    {"GET", "/api/rooms/*/wall", get_wall, RouteAffinity::room},
    {"PUT", "/api/rooms/*/wall", put_wall, RouteAffinity::room},
    {"DELETE", "/api/rooms/*/wall", delete_wall, RouteAffinity::room},
    {"GET", "/api/rooms/*/screens", list_screens, RouteAffinity::room},
    {"POST", "/api/replays", upload_replay, RouteAffinity::none, Precondition::not_overloaded},
    {"POST", "/api/replays/*/fork", fork_replay, RouteAffinity::replay, Precondition::not_overloaded},
    {"POST", "/api/qr", send_qr_code},
});

/// Returns the segments that match each `*`, or nothing if `segments` does not match `pattern`.
std::optional<std::vector<std::string>> match_pattern(std::string_view pattern,
                                                      const std::vector<std::string>& segments) {
  std::vector<std::string> parameters;
  for (const std::string& segment : segments) {
    if (pattern.empty()) return std::nullopt;
    const std::string_view expected = pattern.substr(1, pattern.find('/', 1) - 1);
    pattern.remove_prefix(1 + expected.size());
    if (expected == "*" ? segment.empty() : segment != expected) return std::nullopt;
    if (expected == "*") parameters.push_back(segment);
  }
  return pattern.empty() ? std::optional(std::move(parameters)) : std::nullopt;
}

std::vector<std::string> split_path(std::string_view path) {
  const auto parsed = boost::urls::parse_path(path);
  if (!parsed || !parsed->is_absolute()) {
    throw RequestError(ErrorCode::bad_request, quote_text(path) + " is not a path");
  }
  std::vector<std::string> segments;
  for (const auto& segment : *parsed) segments.push_back(segment.decode());
  if (segments.empty()) segments.emplace_back();
  return segments;
}

/// Returns the route and sets `path_parameters`, or responds with 405 and returns null.
const Route* find_route(RequestContext& context, std::string_view path) {
  const std::vector<std::string> segments = split_path(path);
  std::vector<std::string_view> methods;
  for (const Route& route : routes) {
    auto parameters = match_pattern(route.pattern, segments);
    if (!parameters) continue;
    methods.push_back(route.method);
    if (route.method != context.request.method) continue;
    context.path_parameters = std::move(*parameters);
    return &route;
  }
  if (methods.empty()) throw RequestError(ErrorCode::not_found, "there is nothing at " + quote_text(path));
  const std::string allowed = fmt::to_string(fmt::join(methods, ", "));
  auto response = net::Response::from_error(
      {ErrorCode::wrong_method,
       fmt::format("the method must be one of {}, got {}", allowed, quote_text(context.request.method))});
  response.headers.emplace_back("Allow", allowed);
  context.respond(std::move(response));
  return nullptr;
}

void reject_if_overloaded(const RequestContext& context) {
  if (context.services.overload.is_overloaded()) throw make_overload_error();
}

/// Returns true if the request went to another server.
Awaitable<bool> forward_if_remote(RequestContext& context, RouteAffinity affinity) {
  RoomService& service = context.services.room_service;
  RoomService::RequestForwarder forward;
  if (affinity == RouteAffinity::replay) {
    forward = co_await service.locate_replay(context.client, context.get_resource_name());
  } else {
    forward = co_await service.locate_room(context.client, context.get_resource_name(),
                                           affinity == RouteAffinity::room_or_new);
    if (!forward) {
      context.services.rooms.get_catalog().record_key_use(context.get_resource_name(),
                                                          hash_key(context.client.credentials));
    }
  }
  if (!forward) co_return false;
  if (context.request.is_forwarded) throw make_room_moving_error();  // prevents a forwarding loop
  context.hijack_connection(forward);
  co_return true;
}

Awaitable<> dispatch_request(RequestContext& context) {
  const net::Request& request = context.request;
  const std::string_view path = std::string_view(request.target).substr(0, request.target.find('?'));

  // These need no known Host, and must work however full the server is.
  if (path == "/healthz") co_return context.respond(net::Response::create("text/plain", "ok\n"));
  if (path == "/readyz") co_return handle_readiness_probe(context);
  if (path == "/metrics") co_return send_metrics(context);
  if (path == "/cluster") {
    const std::string challenge = request.target.substr(request.target.find('?') + 1);
    co_return context.hijack_connection(
        [&](auto& exchange) { context.services.room_service.accept_peer(exchange, challenge); });
  }

  // A page can read this likely error only from its socket.
  if (request.is_websocket_upgrade && SecurityPolicy::lacks_origin_port(request)) context.expect_websocket();
  context.services.security.check_host_and_origin(request);
  if (request.is_websocket_upgrade) context.expect_websocket();
  context.admit_connection();
  if (request.is_websocket_upgrade) reject_if_overloaded(context);
  if (request.method == "OPTIONS") co_return context.respond(net::Response{204});
  if (request.method == "GET" && path.starts_with(assets_prefix)) {
    co_return send_asset(context, path.substr(assets_prefix.size()));
  }

  const Route* route = find_route(context, path);
  if (route == nullptr) co_return;
  if (route->precondition == Precondition::operator_token) context.require_operator();
  if (route->affinity != RouteAffinity::none) {
    const bool is_forwarded = co_await forward_if_remote(context, route->affinity);
    if (is_forwarded) co_return;
    context.check_connected();
  }
  if (route->precondition == Precondition::not_overloaded) reject_if_overloaded(context);

  if (const auto* page = std::get_if<Page>(&route->handler)) co_return send_asset(context, page->path);
  if (const auto* handler = std::get_if<SyncHandler>(&route->handler)) co_return (*handler)(context);
  co_await std::get<AsyncHandler>(route->handler)(context);
}

}  // namespace

Awaitable<> handle_request(Services& services, WorkerContext& worker, net::Request request,
                           std::weak_ptr<net::HttpExchange> exchange) {
  RequestContext context(services, worker, std::move(request), std::move(exchange));
  std::optional<RequestError> error;
  try {
    co_await dispatch_request(context);
  } catch (...) {
    error = get_current_error();
  }
  if (error) co_await context.respond_with_error(*error);
}

}  // namespace pond::web
