#pragma once

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace pond::cli {

/// Throws if buffered output cannot be written. A reader that has closed its pipe is no error.
inline void flush_standard_output() {
  if (std::fflush(stdout) == 0 || errno == EPIPE) return;
  throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

}  // namespace pond::cli
