#pragma once

#include "load/run_result.hpp"

namespace pond::load {

/// Creates the rooms of `config`, runs the bots, verifies frames and deletes the rooms. `loop` runs on the
/// calling thread, and a task on it may set `is_interrupted` to end the run early. Throws if the run cannot
/// start, unless the cause is a resource limit, which is reported in the result.
RunResult run_load(client::ClientEventLoop& loop, const LoadConfig& config, const bool& is_interrupted,
                   const std::function<void(const TimelineSample&)>& on_progress);

}  // namespace pond::load
