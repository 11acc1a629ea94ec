#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/metrics.hpp"
#include "web/handlers.hpp"
#include "web/room_json.hpp"

namespace pond::web {
namespace {

constexpr std::size_t max_rooms_in_status = 200;

void update_gauges(const Services& services) {
  const RoomTotals totals = services.rooms.get_totals();
  Metrics& metrics = get_metrics();
  metrics.connections.Set(static_cast<double>(services.connections.get_used()));
  metrics.loaded_rooms.Set(static_cast<double>(totals.loaded_rooms));
  metrics.stored_rooms.Set(static_cast<double>(totals.stored_rooms));
  metrics.loaded_cells.Set(static_cast<double>(totals.loaded_cells));
  metrics.ready.Set(services.get_readiness_error() ? 0 : 1);
  metrics.store_available.Set(services.store.get_write_error() ? 0 : 1);
}

Json to_message_or_null(const std::optional<RequestError>& error) {
  return error ? Json(error->what()) : Json();
}

}  // namespace

void handle_readiness_probe(RequestContext& context) {
  const auto error = context.services.get_readiness_error();
  if (!error) return context.respond(net::Response::create("text/plain", "ready\n"));
  net::Response response = net::Response::from_error(*error);
  response.status = 503;  // for every cause, since probes compare the status
  context.respond(std::move(response));
}

void send_metrics(RequestContext& context) {
  if (!context.services.security.is_from_this_machine(context.request)) context.require_operator();
  update_gauges(context.services);
  context.respond(
      net::Response::create("text/plain; version=0.0.4; charset=utf-8", get_metrics().serialize()));
}

void send_status(RequestContext& context) {
  Services& services = context.services;
  update_gauges(services);

  std::vector<RoomSummary> rooms = services.rooms.list_loaded_rooms();
  std::stable_sort(rooms.begin(), rooms.end(), has_more_connections);
  Json room_list = Json::array();
  for (const RoomSummary& room : std::span(rooms).first(std::min(rooms.size(), max_rooms_in_status))) {
    room_list.emplace_back(to_json(room))["tick_ms"] =
        std::chrono::duration<double, std::milli>(room.tick_time).count();
  }
  const Metrics& metrics = get_metrics();
  context.respond(
      Json{{"time",
            std::chrono::duration<double, std::milli>(context.worker.loop.now().time_since_epoch()).count()},
           {"not_ready", to_message_or_null(services.get_readiness_error())},
           {"store_trouble", to_message_or_null(services.store.get_write_error())},
           {"connections", metrics.connections.Value()},
           {"max_connections", services.connections.get_limit()},
           {"viewers", metrics.viewers.Value()},
           {"rooms_loaded", metrics.loaded_rooms.Value()},
           {"rooms_stored", metrics.stored_rooms.Value()},
           {"ticks", metrics.ticks.Value()},
           {"late_ticks", metrics.late_ticks.Value()},
           {"tick_seconds", metrics.tick_seconds.Collect().histogram.sample_sum},
           {"commands", metrics.commands.Value()},
           {"sent_bytes", metrics.sent_bytes.Value()},
           {"rooms", std::move(room_list)}});
}

Awaitable<> delete_room_as_operator(RequestContext& context) {
  co_await await_value([&](auto callback) {
    context.services.rooms.get_catalog().remove(context.get_resource_name(), nullptr, callback);
  });
  context.respond(net::Response{204});
}

}  // namespace pond::web
