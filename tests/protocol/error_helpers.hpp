#pragma once

#include <string>

#include "base/request_error.hpp"

namespace pond::testing {

/// "CODE: MESSAGE".
inline std::string format_error_text(const RequestError& error) {
  return std::string(get_name(error.get_code())) + ": " + error.what();
}

/// Returns the `RequestError` that `action` throws, as text, or "accepted".
template <class Action>
std::string capture_error(Action action) {
  try {
    action();
    return "accepted";
  } catch (const RequestError& error) {
    return format_error_text(error);
  }
}

}  // namespace pond::testing
