#include "base/request_error.hpp"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

namespace pond {

namespace {

/// In the order of `ErrorCode`.
constexpr auto error_names = std::to_array<std::string_view>(
    {"bad_json",     "unknown_type", "unknown_field", "missing_field", "wrong_type",
     "out_of_range", "bad_room",     "bad_log",       "bad_request",   "wrong_method",
     "not_found",    "forbidden",    "conflict",      "too_large",     "rate_limited",
     "server_full",  "not_stored",   "unconfirmed",   "moving",        "internal_error"});
static_assert(error_names.size() == static_cast<std::size_t>(ErrorCode::internal_error) + 1);

}  // namespace

std::string_view get_name(ErrorCode code) {
  return error_names.at(static_cast<std::size_t>(code));
}

ErrorCode parse_error_code(std::string_view name) {
  const auto* found = std::find(error_names.begin(), error_names.end(), name);
  return found == error_names.end() ? ErrorCode::not_stored
                                    : static_cast<ErrorCode>(found - error_names.begin());
}

std::string quote_text(std::string_view text) {
  constexpr std::size_t max_length = 40;
  const nlohmann::json shortened =
      std::string(text.substr(0, max_length)) + (text.size() > max_length ? "..." : "");
  return shortened.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
}

}  // namespace pond
