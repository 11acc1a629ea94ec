#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

/// The process's diagnostic output, as logfmt on standard error. Thread-safe. Never pass a key or a person's
/// name.
namespace pond::logging {

using LogFields = std::initializer_list<std::pair<std::string_view, std::string>>;

/// Starts the logger thread. `level` is the minimum severity: `debug`, `info`, `warning` or `error`.
void start(const std::string& level);

/// Each of these writes one line, with `event` as its `msg` field.
void debug(std::string_view event, LogFields fields = {});
void info(std::string_view event, LogFields fields = {});
void warning(std::string_view event, LogFields fields = {});
void error(std::string_view event, LogFields fields = {});

}  // namespace pond::logging
