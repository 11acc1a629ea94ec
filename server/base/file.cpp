#include "base/file.hpp"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace pond {

File::File(const std::filesystem::path& path, int flags, mode_t mode)
    : path_(path),
      descriptor_(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), flags | O_CLOEXEC, mode)) {
  if (descriptor_ < 0) throw_error();
}

File::~File() {
  ::close(descriptor_);
}

std::size_t File::read_at(std::uint64_t offset, std::span<char> buffer) const {
  ssize_t count = ::pread(descriptor_, buffer.data(), buffer.size(), static_cast<off_t>(offset));
  if (count < 0 && errno == ESPIPE) count = ::read(descriptor_, buffer.data(), buffer.size());
  if (count < 0) throw_error();
  return static_cast<std::size_t>(count);
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0) throw_error();
    bytes.remove_prefix(static_cast<std::size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
}

std::uint64_t File::get_size() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) throw_error();
  return static_cast<std::uint64_t>(status.st_size);
}

void File::truncate(std::uint64_t length) const {
  if (::ftruncate(descriptor_, static_cast<off_t>(length)) != 0) throw_error();
}

void File::sync() const {
  if (::fsync(descriptor_) != 0) throw_error();
}

void File::rewrite_from(std::uint64_t offset) const {
  std::string chunk(1 << 16, '\0');
  while (const std::size_t count = read_at(offset, chunk)) {
    write_at(offset, {chunk.data(), count});
    offset += count;
  }
}

bool File::is_unlinked() const {
  struct stat status {};
  return ::fstat(descriptor_, &status) == 0 ? status.st_nlink == 0 : errno == ESTALE;
}

bool File::try_lock() const {
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) throw_error();
  return false;
}

void File::throw_error() const {
  throw std::system_error(errno, std::generic_category(), path_);
}

bool is_disk_full(const std::system_error& error) {
  return error.code().value() == ENOSPC || error.code().value() == EDQUOT;
}

TemporaryFile::TemporaryFile(const std::filesystem::path& path, std::filesystem::path destination,
                             mode_t mode)
    : File(path, O_WRONLY | O_CREAT | O_TRUNC, mode), destination_(std::move(destination)) {}

TemporaryFile::~TemporaryFile() {
  ::unlink(get_path().c_str());  // finds nothing after `commit`
}

}  // namespace pond
