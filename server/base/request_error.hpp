#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace pond {

/// The enumerator names are the wire names: see proto/wire.md.
enum class ErrorCode {
  bad_json,
  unknown_type,
  unknown_field,
  missing_field,
  wrong_type,
  out_of_range,
  bad_room,
  bad_log,
  bad_request,
  wrong_method,
  not_found,
  forbidden,
  conflict,
  too_large,
  rate_limited,
  server_full,
  not_stored,
  unconfirmed,
  moving,
  internal_error,
};

/// Returns the wire name of `code`.
std::string_view get_name(ErrorCode code);

/// The inverse of `get_name`. Returns `not_stored` for an unknown `name`.
ErrorCode parse_error_code(std::string_view name);

/// Returns true if a retry of the same request may succeed.
inline bool is_temporary(ErrorCode code) {
  return code == ErrorCode::rate_limited || code == ErrorCode::server_full || code == ErrorCode::not_stored ||
         code == ErrorCode::unconfirmed || code == ErrorCode::moving || code == ErrorCode::internal_error;
}

/// The failure of a request. Its message is sent to the client.
class RequestError : public std::runtime_error {
 public:
  RequestError(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode get_code() const { return code_; }

 private:
  ErrorCode code_;
};

/// Returns the error for a request that arrives during shutdown.
inline RequestError make_shutdown_error() {
  return {ErrorCode::server_full, "the server is stopping"};
}

/// Returns `read()`, and prefixes `context` to the message of any `RequestError` that it throws.
template <class Read>
auto with_error_context(const std::string& context, Read read) {
  try {
    return read();
  } catch (const RequestError& error) {
    throw RequestError(error.get_code(), context + ": " + error.what());
  }
}

/// Returns the first 40 bytes of untrusted `text` as an ASCII JSON string, for use in a message.
std::string quote_text(std::string_view text);

}  // namespace pond
