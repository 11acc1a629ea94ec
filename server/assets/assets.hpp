#pragma once

#include <algorithm>
#include <span>
#include <string_view>

namespace pond {

/// A file embedded in the binary: a page, bundle, source map, image, scene or `looks.json`.
/// Assets are constant and have static storage duration, so any thread may read them.
struct Asset {
  std::string_view path;  // relative to /assets/, such as "room.js" or "scenes/harbour.jsonl"
  std::string_view contents;
};

/// Returns every asset. Defined in the source file that embed.cmake generates.
std::span<const Asset> list_assets();

/// Returns 16 hex digits of a SHA-256 over all assets and the program version. Also generated.
std::string_view get_assets_digest();

/// Returns the asset at `path`, or nullptr if there is none.
inline const Asset* find_asset(std::string_view path) {
  const auto assets = list_assets();
  const auto found =
      std::find_if(assets.begin(), assets.end(), [&](const Asset& each) { return each.path == path; });
  return found == assets.end() ? nullptr : &*found;
}

}  // namespace pond
