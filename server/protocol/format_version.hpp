#pragma once

#include <string_view>

#include <fmt/format.h>

#include "protocol/json_fields.hpp"

namespace pond {

/// The `format` and `version` fields of a stored file type.
struct FormatVersion {
  std::string_view name;
  int version;  // the one that this program writes, and the newest that it reads

  /// Throws a `RequestError` if `fields` has another format or a newer version.
  void check(const JsonObjectReader& fields) const {
    fields["format"].read_enum_index({&name, 1});
    const auto found = fields["version"].read_int64({1, 1'000'000});
    if (found <= version) return;
    throw RequestError(
        ErrorCode::out_of_range,
        fmt::format("format version {} is newer than this program reads ({}); upgrade pond", found, version));
  }
};

}  // namespace pond
