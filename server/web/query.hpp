#pragma once

#include <string>

#include "base/request_error.hpp"
#include "protocol/json.hpp"

namespace pond::web {

/// Parses the query of a request target into a JSON object. Throws a `RequestError` if it is malformed.
Json parse_query(const std::string& target);

}  // namespace pond::web
