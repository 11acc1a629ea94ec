#pragma once

#include <cstdio>

#include "sim/picture.hpp"

namespace pond::media {

/// Writes a picture's shade as a PGM image, with its tick in a comment, and flushes it. Returns false if
/// the pipe is closed (SIGPIPE must be ignored) or a signal ended the wait for it. Other failures throw.
[[nodiscard]] bool write_pgm(const Picture& picture, std::FILE* stream);

}  // namespace pond::media
