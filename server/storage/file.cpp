#include "storage/file.hpp"

#include <fcntl.h>

namespace pond {

std::string read_file(const std::filesystem::path& path, std::size_t max_bytes) {
  const File file(path, O_RDONLY);
  std::string contents(std::min<std::uint64_t>(file.get_size(), max_bytes) + 1, '\0');
  for (std::size_t length = 0; length <= max_bytes;) {
    if (length == contents.size()) contents.resize(2 * length);  // a pipe's size is 0
    const std::size_t count = file.read_at(length, std::span(contents).subspan(length));
    length += count;
    if (count > 0) continue;
    contents.resize(length);
    return contents;
  }
  throw std::system_error(EFBIG, std::generic_category(), path.string());
}

std::filesystem::path get_temporary_path(const std::filesystem::path& path) {
  return path.string() + ".new";
}

void replace_file(const std::filesystem::path& path, std::string_view contents) {
  const TemporaryFile file(get_temporary_path(path), path);
  file.write_at(0, contents);
  file.sync();
  file.commit();
  sync_directory(path.parent_path());
}

void sync_directory(const std::filesystem::path& path) {
  File(path, O_RDONLY | O_DIRECTORY).sync();
}

}  // namespace pond
