#pragma once

#include <cstddef>

namespace pond {

/// Prefetches every cache line of `*object`.
template <class T>
void prefetch(const T* object) {
  constexpr std::size_t cache_line_bytes = 64;
  const auto* bytes = reinterpret_cast<const char*>(object);
  for (std::size_t offset = 0; offset < sizeof(T); offset += cache_line_bytes) {
    __builtin_prefetch(bytes + offset);
  }
  __builtin_prefetch(bytes + sizeof(T) - 1);
}

}  // namespace pond
