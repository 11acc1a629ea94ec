#include "base/metrics.hpp"

#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace pond {
namespace {

using prometheus::Registry;

auto& register_counter_family(Registry& registry, const std::string& name, const std::string& help) {
  return prometheus::BuildCounter().Name("pond_" + name + "_total").Help(help).Register(registry);
}

prometheus::Gauge& register_gauge(Registry& registry, const std::string& name, const std::string& help) {
  return prometheus::BuildGauge().Name("pond_" + name).Help(help).Register(registry).Add({});
}

prometheus::Histogram& register_tick_histogram(Registry& registry) {
  const prometheus::Histogram::BucketBoundaries seconds = {50e-6, 100e-6, 250e-6, 500e-6, 1e-3,  2e-3,  3e-3,
                                                           4e-3,  6e-3,   8e-3,   12e-3,  16e-3, 33e-3, 0.1};
  return prometheus::BuildHistogram()
      .Name("pond_tick_seconds")
      .Help("Time to step, shade and encode one room")
      .Register(registry)
      .Add({}, seconds);
}

}  // namespace

Metrics::Metrics()
    : registry_(std::make_unique<Registry>()),
      ticks(register_counter_family(*registry_, "ticks", "Scheduled ticks of moving water").Add({})),
      late_ticks(register_counter_family(*registry_, "late_ticks",
                                         "Ticks that missed their deadline or were skipped")
                     .Add({})),
      tick_seconds(register_tick_histogram(*registry_)),
      commands(register_counter_family(*registry_, "commands", "Commands applied").Add({})),
      sent_bytes(
          register_counter_family(*registry_, "sent_bytes", "Bytes of WebSocket messages sent").Add({})),
      key_frames(register_counter_family(*registry_, "key_frames", "Key frames encoded").Add({})),
      viewers(register_gauge(*registry_, "viewers", "Viewers that are receiving frames")),
      connections(register_gauge(*registry_, "connections", "Open connections")),
      loaded_rooms(register_gauge(*registry_, "rooms_loaded", "Rooms in memory")),
      stored_rooms(register_gauge(*registry_, "rooms_stored", "Rooms that exist")),
      loaded_cells(register_gauge(*registry_, "cells_loaded", "Cells of the rooms in memory")),
      ready(register_gauge(*registry_, "ready", "1 while a new client can join and store a command")),
      store_available(register_gauge(*registry_, "store_works", "1 while commands can be stored")) {}

Metrics::~Metrics() = default;

void Metrics::count_error(std::string_view code) {
  register_counter_family(*registry_, "refusals", "Errors sent to clients")
      .Add({{"code", std::string(code)}})
      .Increment();
}

std::string Metrics::serialize() const {
  return prometheus::TextSerializer().Serialize(registry_->Collect());
}

Metrics& get_metrics() {
  static Metrics metrics;
  return metrics;
}

}  // namespace pond
