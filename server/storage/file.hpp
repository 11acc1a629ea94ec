#pragma once

#include "base/file.hpp"  // IWYU pragma: export

/// Whole files in a data directory. Calls block and throw `std::system_error`.
namespace pond {

/// Returns the contents of a file or a pipe. Fails with EFBIG past `max_bytes`.
std::string read_file(const std::filesystem::path& path, std::size_t max_bytes = 1 << 30);

/// Returns `path` with the suffix `.new`: its name until it is complete.
std::filesystem::path get_temporary_path(const std::filesystem::path& path);

/// Replaces the file atomically and durably: after a crash it has either the old or the new contents.
void replace_file(const std::filesystem::path& path, std::string_view contents);

/// Makes the directory's entries durable.
void sync_directory(const std::filesystem::path& path);

}  // namespace pond
