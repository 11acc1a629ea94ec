#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "base/request_error.hpp"

namespace pond {

/// Preserves key order, so that the output is readable.
using Json = nlohmann::ordered_json;

/// The text ended in the middle of a value.
class TruncatedJsonError : public RequestError {
 public:
  TruncatedJsonError() : RequestError(ErrorCode::bad_json, "unexpected end of JSON input") {}
};

/// Parses untrusted `text`. Throws a `RequestError` for a syntax error, a duplicate key, a NUL byte, or more
/// than 8 levels, 64 fields per object or 10,000 containers.
Json parse_json(std::string_view text);

/// Serializes `value` compactly. Invalid UTF-8 is replaced, so it never throws.
std::string to_text(const Json& value);

}  // namespace pond
