#pragma once

#include "base/file.hpp"

namespace pond::media {

/// An output file for the user, with the permissions that the umask allows. Its temporary path is absolute
/// and has the destination's extension, from which ffmpeg selects the format.
class AtomicFile : public TemporaryFile {
 public:
  /// Creates the parent directories. Throws if `destination` exists and `overwrite` is false.
  AtomicFile(const std::filesystem::path& destination, bool overwrite);

  using TemporaryFile::commit;

  /// Writes `contents`, then renames the file to its destination.
  void commit(std::string_view contents) const;
};

}  // namespace pond::media
