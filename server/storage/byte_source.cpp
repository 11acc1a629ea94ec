#include "storage/byte_source.hpp"

#include <algorithm>
#include <memory>

#include <fcntl.h>
#include <xxhash.h>

#include "storage/file.hpp"

namespace pond {

std::string read_bytes_at(const ByteSource& source, std::uint64_t offset, std::size_t max_bytes) {
  std::string chunk(max_bytes, '\0');
  chunk.resize(source(offset, chunk));
  return chunk;
}

std::uint64_t compute_log_fingerprint(const ByteSource& log, std::uint64_t offset) {
  const std::uint64_t tail_bytes = std::min<std::uint64_t>(offset, 64'000);
  const std::string sample = read_bytes_at(log, 0, std::min<std::uint64_t>(offset, 1000)) +
                             read_bytes_at(log, offset - tail_bytes, tail_bytes);
  return XXH64(sample.data(), sample.size(), offset);
}

ByteSource make_text_source(std::string text) {
  return [shared = std::make_shared<const std::string>(std::move(text))](std::uint64_t offset,
                                                                         std::span<char> buffer) {
    return offset < shared->size() ? shared->copy(buffer.data(), buffer.size(), offset) : 0;
  };
}

ByteSource make_file_source(const std::filesystem::path& path) {
  return [file = std::make_shared<const File>(path, O_RDONLY)](std::uint64_t offset, std::span<char> buffer) {
    return file->read_at(offset, buffer);
  };
}

ByteSource concatenate_bytes(ByteSource head, std::uint64_t length, std::string tail) {
  return [head = std::move(head), length, rest = make_text_source(std::move(tail))](std::uint64_t offset,
                                                                                    std::span<char> buffer) {
    if (offset >= length) return rest(offset - length, buffer);
    return head(offset, buffer.first(std::min<std::uint64_t>(buffer.size(), length - offset)));
  };
}

}  // namespace pond
