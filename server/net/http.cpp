#include "net/http.hpp"

#include "base/error_json.hpp"
#include "base/metrics.hpp"

namespace pond::net {
namespace {

unsigned get_http_status(ErrorCode code) {
  switch (code) {
    case ErrorCode::forbidden: return 403;
    case ErrorCode::not_found: return 404;
    case ErrorCode::wrong_method: return 405;
    case ErrorCode::conflict: return 409;
    case ErrorCode::too_large: return 413;
    case ErrorCode::bad_log: return 422;
    case ErrorCode::rate_limited: return 429;
    case ErrorCode::internal_error: return 500;
    case ErrorCode::server_full:
    case ErrorCode::unconfirmed:
    case ErrorCode::moving: return 503;
    case ErrorCode::not_stored: return 507;
    default: return 400;
  }
}

}  // namespace

std::string_view Request::get_header(std::string_view name) const {
  for (const auto& [header_name, value] : headers) {
    if (header_name == name) return value;
  }
  return {};
}

Response Response::create(std::string_view content_type, std::string body, unsigned status) {
  return {status, {{"Content-Type", std::string(content_type)}}, std::move(body)};
}

Response Response::from_error(const RequestError& error) {
  get_metrics().count_error(get_name(error.get_code()));
  Response response =
      create("application/json", format_error_json(error) + '\n', get_http_status(error.get_code()));
  if (is_temporary(error.get_code())) response.headers.emplace_back("Retry-After", "5");
  return response;
}

}  // namespace pond::net
