#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/json_fields.hpp"
#include "sim/geometry.hpp"

/// The layout of a room's video wall: see docs/walls.md. The server validates and stores it.
namespace pond {

inline constexpr std::size_t max_screens = 256;

/// One screen, seen from the front. All lengths share one arbitrary unit.
struct WallScreen {
  std::string name;
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;
  int rotation = 0;    // degrees clockwise
  double trim_ms = 0;  // added to the wall's delay for this screen
};

/// The parameters that generated a regular layout, stored for the layout editor.
struct WallGrid {
  int columns = 1;
  int rows = 1;
  double screen_width = 0;
  double screen_height = 0;
  double gap_x = 0;
  double gap_y = 0;
};

enum class WallDisplayMode { water, names, pattern };

struct WallLayout {
  std::vector<WallScreen> screens;
  std::optional<WallGrid> grid;
  double delay_ms = 150;         // from a tick's due time until screens display it
  double idle_rain_seconds = 0;  // 0 for never
  std::string qr_screen;         // the screen that shows the room's QR code, or empty
  WallDisplayMode display_mode = WallDisplayMode::water;

  bool has_screen(std::string_view name) const;
};

/// Validates a layout. Throws a `RequestError`.
WallLayout read_wall_layout(const Json& object);
/// Returns the tile that each screen's page requests: see client-web/pages/wall/geometry.js.
std::vector<Rect> compute_tiles(const WallLayout& layout, Size pond);
/// Serializes `layout` in the `pond-wall` format.
Json to_json(const WallLayout& layout);

}  // namespace pond
