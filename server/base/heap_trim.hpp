#pragma once

#include <malloc.h>

namespace pond {

/// Returns free heap pages to the system. glibc otherwise retains those between allocated blocks, such as
/// freed key frame planes between rooms.
inline void trim_heap() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace pond
