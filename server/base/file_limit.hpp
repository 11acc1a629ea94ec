#pragma once

#include <cstddef>

#include <sys/resource.h>

namespace pond {

/// Raises the soft `RLIMIT_NOFILE`, by default 1024, to the hard limit. Returns the new limit.
inline std::size_t raise_file_limit() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  getrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur;
}

}  // namespace pond
