#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>

namespace pond {

/// A blocking `pread` on a log. Reads from `offset` into `buffer` and returns the byte count, which is 0 only
/// at the end. Thread-safe, unless it reads a pipe.
using ByteSource = std::function<std::size_t(std::uint64_t offset, std::span<char> buffer)>;

/// Reads once from `offset`, and returns at most `max_bytes`.
std::string read_bytes_at(const ByteSource& source, std::uint64_t offset, std::size_t max_bytes);

/// Hashes the first kB of `log` and the 64 kB before `offset`, to detect that it was replaced or edited.
std::uint64_t compute_log_fingerprint(const ByteSource& log, std::uint64_t offset);

/// Returns a source that owns `text`.
ByteSource make_text_source(std::string text);

/// Opens `path` as a source, or throws `std::system_error`.
ByteSource make_file_source(const std::filesystem::path& path);

/// Returns a source of the first `length` bytes of `head`, followed by `tail`.
ByteSource concatenate_bytes(ByteSource head, std::uint64_t length, std::string tail);

}  // namespace pond
