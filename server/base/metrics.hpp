#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>

namespace prometheus {
class Registry;
}

namespace pond {

/// The process's Prometheus metrics. Thread-safe. No label value comes from a user, so cardinality is
/// bounded.
class Metrics {
  std::unique_ptr<prometheus::Registry> registry_;

 public:
  Metrics();
  ~Metrics();

  /// Increments `pond_refusals_total`. `code` is the name of an `ErrorCode`.
  void count_error(std::string_view code);

  /// Returns all metrics in the Prometheus text format.
  std::string serialize() const;

  prometheus::Counter& ticks;
  prometheus::Counter& late_ticks;
  prometheus::Histogram& tick_seconds;
  prometheus::Counter& commands;
  prometheus::Counter& sent_bytes;
  prometheus::Counter& key_frames;
  prometheus::Gauge& viewers;

  // These are set on each scrape.
  prometheus::Gauge& connections;
  prometheus::Gauge& loaded_rooms;
  prometheus::Gauge& stored_rooms;
  prometheus::Gauge& loaded_cells;
  prometheus::Gauge& ready;
  prometheus::Gauge& store_available;
};

/// Returns the process-wide instance.
Metrics& get_metrics();

}  // namespace pond
