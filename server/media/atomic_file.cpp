#include "media/atomic_file.hpp"

#include "base/random.hpp"

namespace pond::media {
namespace fs = std::filesystem;
namespace {

fs::path prepare_temporary_path(const fs::path& destination, bool overwrite) {
  if (fs::exists(destination)) {
    if (!fs::is_regular_file(destination)) throw std::runtime_error(destination.string() + " is not a file");
    if (!overwrite) throw std::runtime_error(destination.string() + " exists; add --force to replace it");
  }
  const fs::path directory = fs::absolute(destination).parent_path();
  fs::create_directories(directory);
  return directory / ("unfinished-" + generate_token(8) + destination.extension().string());
}

}  // namespace

AtomicFile::AtomicFile(const fs::path& destination, bool overwrite) try
    : TemporaryFile(prepare_temporary_path(destination, overwrite), destination, 0666) {
} catch (const std::system_error& error) {
  throw std::system_error(error.code(), "cannot write " + destination.string());
}

void AtomicFile::commit(std::string_view contents) const {
  try {
    write_at(0, contents);
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), "cannot write " + get_destination().string());
  }
  commit();
}

}  // namespace pond::media
