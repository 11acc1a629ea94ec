#pragma once

#include "load/thresholds.hpp"

namespace pond::cli {

/// The validated options of `pond load`.
struct LoadOptions {
  load::LoadConfig config;
  load::Thresholds thresholds;
  std::string search;  // "viewers", "rooms", or empty for one run
  std::optional<int> search_limit;
  bool json = false;
  std::string html;
};

/// Runs the load test and prints the report. Throws if the test failed.
void run_load(const LoadOptions& options);

}  // namespace pond::cli
