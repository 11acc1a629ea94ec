#include <fmt/format.h>
#include <qrencode.h>

#include "web/handlers.hpp"

namespace pond::web {
namespace {

constexpr std::size_t max_qr_text_bytes = 1000;
constexpr std::size_t qr_cost_cells = 1 << 20;  // an image of this size takes about as long
constexpr int quiet_zone_modules = 4;           // the white margin that scanners need

std::string render_qr_svg(const std::string& text) {
  const std::unique_ptr<QRcode, void (*)(QRcode*)> code(
      QRcode_encodeData(static_cast<int>(text.size()), reinterpret_cast<const unsigned char*>(text.data()), 0,
                        QR_ECLEVEL_M),
      QRcode_free);
  if (!code) throw std::bad_alloc();
  std::string squares;
  for (int y = 0; y < code->width; ++y) {
    for (int x = 0; x < code->width; ++x) {
      if ((code->data[y * code->width + x] & 1U) != 0) {
        squares += fmt::format("M{} {}h1v1h-1z", x + quiet_zone_modules, y + quiet_zone_modules);
      }
    }
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {0}" shape-rendering="crispEdges">)"
      R"(<path fill="#fff" d="M0 0h{0}v{0}H0z"/><path d="{1}"/></svg>)",
      code->width + 2 * quiet_zone_modules, squares);
}

}  // namespace

/// The text comes in a POST body, because a link may hold a key and proxies log URLs.
Awaitable<> send_qr_code(RequestContext& context) {
  const Json body = co_await context.read_json_body();
  const JsonObjectReader fields(body, "the request");
  fields.reject_unknown_fields({"text"});
  const std::string text(fields["text"].read_string(max_qr_text_bytes));
  if (text.empty()) fields["text"].throw_invalid(ErrorCode::out_of_range, "at least one character");
  context.consume_or_throw(Resource::picture_cells, qr_cost_cells);
  const auto permit = acquire_or_throw(context.services.image_cell_quota, "cells of images", qr_cost_cells);
  const std::string svg = co_await await_on(context.services.image_pool, [&] { return render_qr_svg(text); });
  context.respond(net::Response::create("image/svg+xml", svg));
}

}  // namespace pond::web
