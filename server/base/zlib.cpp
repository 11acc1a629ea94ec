#include "base/zlib.hpp"

#include <memory>
#include <new>

#include <libdeflate.h>

namespace pond {
namespace {

template <class T>
std::unique_ptr<T, void (*)(T*)> wrap_unique(T* allocated, void (*release)(T*)) {
  if (allocated == nullptr) throw std::bad_alloc();
  return {allocated, release};
}

}  // namespace

std::vector<std::uint8_t> zlib_compress(std::span<const std::uint8_t> uncompressed) {
  const auto compressor = wrap_unique(libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  std::vector<std::uint8_t> compressed(libdeflate_zlib_compress_bound(compressor.get(), uncompressed.size()));
  compressed.resize(libdeflate_zlib_compress(compressor.get(), uncompressed.data(), uncompressed.size(),
                                             compressed.data(), compressed.size()));
  return compressed;
}

std::optional<std::vector<std::uint8_t>> zlib_inflate(std::span<const std::uint8_t> compressed,
                                                      std::size_t size) {
  const auto decompressor = wrap_unique(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  std::vector<std::uint8_t> uncompressed(size);
  std::size_t consumed = 0;
  const auto result =
      libdeflate_zlib_decompress_ex(decompressor.get(), compressed.data(), compressed.size(),
                                    uncompressed.data(), uncompressed.size(), &consumed, nullptr);
  if (result != LIBDEFLATE_SUCCESS || consumed != compressed.size()) return std::nullopt;
  return uncompressed;
}

std::string gzip_compress(std::string_view uncompressed) {
  const auto compressor = wrap_unique(libdeflate_alloc_compressor(6), libdeflate_free_compressor);
  std::string compressed(libdeflate_gzip_compress_bound(compressor.get(), uncompressed.size()), '\0');
  compressed.resize(libdeflate_gzip_compress(compressor.get(), uncompressed.data(), uncompressed.size(),
                                             compressed.data(), compressed.size()));
  return compressed;
}

}  // namespace pond
