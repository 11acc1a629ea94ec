#pragma once

#include <filesystem>
#include <string_view>

namespace pond::testing {

/// Resolves `path` against the repository root.
std::filesystem::path get_project_path(std::string_view path);

/// A new, empty directory, which the destructor removes.
class TempDirectory {
 public:
  TempDirectory();
  ~TempDirectory();
  TempDirectory(const TempDirectory&) = delete;
  TempDirectory& operator=(const TempDirectory&) = delete;

  const std::filesystem::path& get_path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace pond::testing
