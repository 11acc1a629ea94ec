#include <map>
#include <mutex>

#include <boost/algorithm/string/replace.hpp>
#include <boost/beast/http/rfc7230.hpp>
#include <fmt/format.h>

#include "assets/assets.hpp"
#include "base/zlib.hpp"
#include "web/handlers.hpp"

namespace pond::web {
namespace {

std::string_view get_content_type(std::string_view path) {
  if (path.ends_with(".html")) return "text/html; charset=utf-8";
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  if (path.ends_with(".svg")) return "image/svg+xml";
  return path.ends_with(".json") || path.ends_with(".map") ? "application/json" : "application/jsonl";
}

/// A second path for every asset, below `/assets/`. It changes with any asset, so it can be cached for ever.
std::string get_versioned_directory() {
  return fmt::format("@{}/", get_assets_digest());
}

struct CachedAsset {
  std::string plain;
  std::string gzipped;
};

/// Compressed at the first request, and immutable afterwards. Thread-safe.
const CachedAsset& get_cached_asset(const Asset& asset) {
  static std::mutex mutex;
  static std::map<const Asset*, CachedAsset> files;
  const std::scoped_lock lock(mutex);
  if (!files.contains(&asset)) {
    const std::string text = boost::replace_all_copy(std::string(asset.contents), "../assets/",
                                                     "../assets/" + get_versioned_directory());
    files[&asset] = {text, gzip_compress(text)};
  }
  return files[&asset];
}

bool accepts_gzip(const net::Request& request) {
  for (const auto& [coding, parameters] :
       boost::beast::http::ext_list(request.get_header("accept-encoding"))) {
    if (coding != "gzip") continue;
    const auto weight = parameters.begin();
    return weight == parameters.end() || weight->second.find_first_not_of("0.") != std::string_view::npos;
  }
  return false;
}

}  // namespace

void send_asset(RequestContext& context, std::string_view path) {
  // During an upgrade, a page of another version may request its directory. That response must not be cached.
  const bool is_immutable = path.starts_with(get_versioned_directory());
  if (path.starts_with('@')) path.remove_prefix(path.find('/') + 1);
  const Asset* asset = find_asset(path);
  if (asset == nullptr) {
    throw RequestError(ErrorCode::not_found, "there is no file named " + quote_text(path));
  }

  net::Response response{304};
  // A substring match, since a proxy may have added to the ETag.
  if (context.request.get_header("if-none-match").find(get_assets_digest()) == std::string_view::npos) {
    const CachedAsset& file = get_cached_asset(*asset);
    const bool is_gzipped = accepts_gzip(context.request);
    response = net::Response::create(get_content_type(path), is_gzipped ? file.gzipped : file.plain);
    if (is_gzipped) response.headers.emplace_back("Content-Encoding", "gzip");
  }
  response.headers.emplace_back("Cache-Control", is_immutable ? "max-age=31536000, immutable" : "no-cache");
  response.headers.emplace_back("ETag", fmt::format("W/\"{}\"", get_assets_digest()));
  response.headers.emplace_back("Vary", "Accept-Encoding, Origin");
  context.respond(std::move(response));
}

}  // namespace pond::web
