#include "media/pgm.hpp"

#include <cerrno>
#include <system_error>

#include <fmt/format.h>

namespace pond::media {

bool write_pgm(const Picture& picture, std::FILE* stream) {
  const Rect rect = picture.view.rect;
  const std::string header =
      fmt::format("P5\n# tick {}\n{} {}\n255\n", picture.tick, rect.width, rect.height);
  const auto write = [&](const auto& bytes) {
    return std::fwrite(bytes.data(), bytes.size(), 1, stream) == 1;
  };
  if (write(header) && write(picture.shade) && std::fflush(stream) == 0) return true;
  if (errno == EPIPE || errno == ECONNRESET || errno == EINTR) return false;
  throw std::system_error(errno, std::generic_category(), "cannot write the frames");
}

}  // namespace pond::media
