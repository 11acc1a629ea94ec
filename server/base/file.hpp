#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include <sys/types.h>

namespace pond {

/// Owns a file descriptor. Calls block, and throw `std::system_error`.
class File {
 public:
  /// `flags` and `mode` are those of `open(2)`. The path `-` is standard input.
  File(const std::filesystem::path& path, int flags, mode_t mode = 0600);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  const std::string& get_path() const { return path_; }

  /// Returns the number of bytes read, 0 at the end. For a pipe, `offset` is ignored.
  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const;
  /// Writes all of `bytes` at `offset`.
  void write_at(std::uint64_t offset, std::string_view bytes) const;
  std::uint64_t get_size() const;
  void truncate(std::uint64_t length) const;

  /// Calls `fsync`: returns when the contents are durable.
  void sync() const;

  /// Writes the bytes from `offset` on again. After a failed `sync`, Linux treats the lost pages as written.
  void rewrite_from(std::uint64_t offset) const;

  /// Returns true if the file has been deleted since it was opened.
  bool is_unlinked() const;

  /// Tries to take an exclusive `flock`, which lasts until the file is closed.
  bool try_lock() const;

 private:
  [[noreturn]] void throw_error() const;

  std::string path_;
  int descriptor_;
};

/// Writes a file atomically: the contents go to a temporary path, and `commit` renames it. Without `commit`,
/// the destructor removes it and the destination is unchanged.
class TemporaryFile : public File {
 public:
  /// Creates or truncates `path`, which must be on the file system of `destination`.
  TemporaryFile(const std::filesystem::path& path, std::filesystem::path destination, mode_t mode = 0600);
  ~TemporaryFile();

  const std::filesystem::path& get_destination() const { return destination_; }

  /// Renames the file. For durability, call `sync` before it and sync the directory after it.
  void commit() const { std::filesystem::rename(get_path(), destination_); }

 private:
  std::filesystem::path destination_;
};

/// Returns true for ENOSPC and EDQUOT.
bool is_disk_full(const std::system_error& error);

}  // namespace pond
