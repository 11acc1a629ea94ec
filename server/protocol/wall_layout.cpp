#include "protocol/wall_layout.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "protocol/format_version.hpp"
#include "protocol/join_request.hpp"

namespace pond {
namespace {

constexpr FormatVersion wall_format{"pond-wall", 1};
constexpr std::array<std::string_view, 3> display_mode_names = {"water", "names", "pattern"};
constexpr Range<double> position_range{-1e6, 1e6};
constexpr Range<double> length_range{0.001, 1e6};
constexpr Range<double> gap_range{0, 1e6};

WallScreen read_screen(const Json& object, const WallLayout& partial_layout) {
  const JsonObjectReader fields(object, "a screen");
  fields.reject_unknown_fields({"name", "x", "y", "width", "height", "rotation", "trim_ms"});
  WallScreen screen{read_screen_name(fields["name"]),
                    fields["x"].read_number(position_range),
                    fields["y"].read_number(position_range),
                    fields["width"].read_number(length_range),
                    fields["height"].read_number(length_range),
                    fields["rotation"].read_int_or(0, {0, 270}),
                    fields["trim_ms"].read_optional_number({-500, 500}).value_or(0)};
  if (screen.rotation % 90 != 0) {
    fields["rotation"].throw_invalid(ErrorCode::out_of_range, "0, 90, 180 or 270");
  }
  if (partial_layout.has_screen(screen.name)) {
    fields["name"].throw_invalid(ErrorCode::out_of_range, "one that no other screen has");
  }
  return screen;
}

WallGrid read_grid(const Json& object) {
  const JsonObjectReader fields(object, "it");
  fields.reject_unknown_fields({"columns", "rows", "screen_width", "screen_height", "gap_x", "gap_y"});
  return {fields["columns"].read_int({1, max_screens}),
          fields["rows"].read_int({1, max_screens}),
          fields["screen_width"].read_number(length_range),
          fields["screen_height"].read_number(length_range),
          fields["gap_x"].read_optional_number(gap_range).value_or(0),
          fields["gap_y"].read_optional_number(gap_range).value_or(0)};
}

}  // namespace

bool WallLayout::has_screen(std::string_view name) const {
  return std::any_of(screens.begin(), screens.end(),
                     [&](const WallScreen& item) { return item.name == name; });
}

WallLayout read_wall_layout(const Json& object) {
  const JsonObjectReader fields(object, "a layout");
  if (fields["format"] || fields["version"]) wall_format.check(fields);
  fields.reject_unknown_fields(
      {"format", "version", "screens", "grid", "delay_ms", "idle_rain_seconds", "qr_screen", "show"});

  WallLayout layout;
  for (const JsonField& screen : fields["screens"].read_array({1, max_screens})) {
    layout.screens.push_back(with_error_context(fmt::format("screens[{}]", layout.screens.size()),
                                                [&] { return read_screen(screen.get_json(), layout); }));
  }
  if (fields["grid"]) {
    layout.grid = with_error_context("grid", [&] { return read_grid(fields["grid"].get_json()); });
  }
  layout.delay_ms = fields["delay_ms"].read_optional_number({0, 1000}).value_or(layout.delay_ms);
  layout.idle_rain_seconds = fields["idle_rain_seconds"].read_optional_number({0, 86'400}).value_or(0);
  if (fields["qr_screen"]) {
    layout.qr_screen = read_screen_name(fields["qr_screen"]);
    if (!layout.has_screen(layout.qr_screen)) {
      fields["qr_screen"].throw_invalid(ErrorCode::out_of_range, "one of the screens");
    }
  }
  if (fields["show"]) {
    layout.display_mode = static_cast<WallDisplayMode>(fields["show"].read_enum_index(display_mode_names));
  }
  return layout;
}

std::vector<Rect> compute_tiles(const WallLayout& layout, Size pond) {
  constexpr int margin_cells = 16;  // the sampling radius of the page's shaders
  constexpr double infinity = std::numeric_limits<double>::infinity();
  double left = infinity, top = infinity, right = -infinity, bottom = -infinity;
  for (const WallScreen& screen : layout.screens) {
    left = std::min(left, screen.x);
    top = std::min(top, screen.y);
    right = std::max(right, screen.x + screen.width);
    bottom = std::max(bottom, screen.y + screen.height);
  }
  const double scale = std::min(pond.width / (right - left), pond.height / (bottom - top));
  std::vector<Rect> tiles;
  for (const WallScreen& screen : layout.screens) {
    const double x = pond.width / 2.0 + (screen.x - left - (right - left) / 2) * scale;
    const double y = pond.height / 2.0 + (screen.y - top - (bottom - top) / 2) * scale;
    const Rect tile = Rect::from_corners(
        static_cast<int>(std::floor(x)) - margin_cells, static_cast<int>(std::floor(y)) - margin_cells,
        static_cast<int>(std::ceil(x + screen.width * scale)) + margin_cells,
        static_cast<int>(std::ceil(y + screen.height * scale)) + margin_cells);
    tiles.push_back(intersect(tile, Rect::from_size(pond)));
  }
  return tiles;
}

Json to_json(const WallLayout& layout) {
  Json object{{"format", wall_format.name},
              {"version", wall_format.version},
              {"delay_ms", layout.delay_ms},
              {"idle_rain_seconds", layout.idle_rain_seconds},
              {"show", display_mode_names.at(static_cast<std::size_t>(layout.display_mode))}};
  if (!layout.qr_screen.empty()) object["qr_screen"] = layout.qr_screen;
  if (const auto& grid = layout.grid) {
    object["grid"] = {{"columns", grid->columns},
                      {"rows", grid->rows},
                      {"screen_width", grid->screen_width},
                      {"screen_height", grid->screen_height},
                      {"gap_x", grid->gap_x},
                      {"gap_y", grid->gap_y}};
  }
  for (const WallScreen& screen : layout.screens) {
    object["screens"].push_back({{"name", screen.name},
                                 {"x", screen.x},
                                 {"y", screen.y},
                                 {"width", screen.width},
                                 {"height", screen.height},
                                 {"rotation", screen.rotation},
                                 {"trim_ms", screen.trim_ms}});
  }
  return object;
}

}  // namespace pond
