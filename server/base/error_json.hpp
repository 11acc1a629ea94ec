#pragma once

#include <string>
#include <string_view>

#include "base/request_error.hpp"

namespace pond {

/// Formats the JSON object that reports `error` over HTTP and WebSocket. `extra_fields` is JSON text that is
/// inserted after `type`, with a comma before each field.
std::string format_error_json(const RequestError& error, std::string_view extra_fields = {});

}  // namespace pond
