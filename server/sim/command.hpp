#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "sim/geometry.hpp"
#include "sim/look.hpp"

namespace pond {

/// A brush's line segment. `from` equals `to` for a single point.
struct Stroke {
  Point from;
  Point to;

  bool operator==(const Stroke&) const = default;
};

/// All operations on a pond. Values are trusted: `protocol/` validates their ranges.
namespace command {

struct Splash {
  Stroke stroke;
  double power = 0.3;  // a fraction of the maximum
  int radius = 3;      // cells

  bool operator==(const Splash&) const = default;
};

struct Island {
  Stroke stroke;
  int radius = 2;  // cells
  bool erase = false;

  bool operator==(const Island&) const = default;
};

/// An empty field leaves that setting unchanged.
struct Rain {
  std::optional<bool> on{};
  std::optional<double> rate{};  // drops per second
  std::optional<double> power{};

  bool operator==(const Rain&) const = default;
};

struct Damping {
  double value = 0;  // the fraction of a height that remains after a step

  bool operator==(const Damping&) const = default;
};

struct Pause {
  bool on = false;

  bool operator==(const Pause&) const = default;
};

struct Reset {
  bool operator==(const Reset&) const = default;
};

struct Clear {
  bool operator==(const Clear&) const = default;
};

struct SetLook {
  Look look = Look::lagoon;

  bool operator==(const SetLook&) const = default;
};

struct Mask {
  Rect area;
  std::vector<std::uint32_t> runs;  // row-major run lengths: water, island, water, ...

  bool operator==(const Mask&) const = default;
};

}  // namespace command

using Command = std::variant<command::Splash, command::Island, command::Rain, command::Damping,
                             command::Pause, command::Reset, command::Clear, command::SetLook, command::Mask>;

}  // namespace pond
