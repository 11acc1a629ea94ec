#include "support/project.hpp"

#include "base/random.hpp"

namespace pond::testing {

std::filesystem::path get_project_path(std::string_view path) {
  return std::filesystem::path(POND_SOURCE_DIR) / path;
}

TempDirectory::TempDirectory()
    : path_(std::filesystem::temp_directory_path() / ("pond-" + generate_token(12))) {
  std::filesystem::create_directory(path_);
}

TempDirectory::~TempDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace pond::testing
