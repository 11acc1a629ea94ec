#pragma once

#include <string>

#include <CLI/App.hpp>

namespace pond::cli {

/// Makes each `--some-flag` already declared on `app` settable by the environment variable POND_SOME_FLAG or
/// by the `--config` file. Precedence: flag, variable, file. Call the returned function in the callback of
/// `app`, before reading the values.
std::function<void()> add_config_sources(CLI::App& app);

}  // namespace pond::cli
