#pragma once

#include <optional>
#include <string>

#include "sim/geometry.hpp"

namespace pond::cli {

/// The validated options of `pond replay`.
struct ReplayOptions {
  std::string log;
  bool verify = false;

  // The range of ticks to export.
  Tick from = 0;
  std::optional<Tick> to;
  int frames_per_second = 60;

  // The output.
  bool pgm = false;
  std::string output;
  bool overwrite = false;
  std::optional<int> scale;  // pixels per cell
  std::optional<int> width;  // pixels
};

inline constexpr int max_export_side = 8192;  // pixels

/// Replays the log and prints a summary. Throws on failure.
void run_replay(const ReplayOptions& options);

}  // namespace pond::cli
