#include "media/atomic_file.hpp"

#include <sys/stat.h>

#include "storage/file.hpp"
#include "support/catch.hpp"
#include "support/project.hpp"

namespace pond::testing {
namespace fs = std::filesystem;

TEST_CASE("an output file replaces its destination only on commit, and leaves no temporary file", "[media]") {
  const TempDirectory directory;
  const fs::path path = directory.get_path() / "frames/a.png";
  media::AtomicFile(path, false).commit("old");
  CHECK_THROWS_WITH(media::AtomicFile(path, false), path.string() + " exists; add --force to replace it");
  media::AtomicFile(path, true).write_at(0, "uncommitted");
  CHECK(read_file(path) == "old");
  CHECK(std::distance(fs::directory_iterator(path.parent_path()), {}) == 1);
  CHECK_THROWS_WITH(media::AtomicFile(path / "b.png", true),
                    "cannot write " + (path / "b.png").string() + ": Not a directory");
}

TEST_CASE("with umask 022, an output file has mode 0644 and a data file 0600", "[media]") {
  const TempDirectory directory;
  const mode_t previous_mask = umask(022);
  media::AtomicFile(directory.get_path() / "output", false).commit("");
  replace_file(directory.get_path() / "data", "");
  umask(previous_mask);
  CHECK(fs::status(directory.get_path() / "output").permissions() == fs::perms{0644});
  CHECK(fs::status(directory.get_path() / "data").permissions() == fs::perms{0600});
}

}  // namespace pond::testing
