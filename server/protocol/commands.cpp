#include "protocol/commands.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace pond {
namespace {

constexpr Range<int> radius_range{1, 32};
constexpr Range<double> splash_power_range{0.005, 1};
constexpr Range<double> rain_power_range{0.1, 1};
constexpr Range<double> rain_rate_range{0.1, 600};

Stroke read_stroke(const JsonObjectReader& fields, Size pond_size) {
  const Point to{fields["x"].read_coordinate(pond_size.width), fields["y"].read_coordinate(pond_size.height)};
  if (!fields["from"]) return {to, to};
  const std::vector<JsonField> from = fields["from"].read_array({2, 2});
  return {{from[0].read_coordinate(pond_size.width), from[1].read_coordinate(pond_size.height)}, to};
}

command::Splash read_splash(const JsonObjectReader& fields, Size pond_size) {
  fields.reject_unknown_fields({"x", "y", "from", "power", "radius"});
  command::Splash splash{read_stroke(fields, pond_size)};
  splash.power = fields["power"].read_optional_number(splash_power_range).value_or(splash.power);
  splash.radius = fields["radius"].read_int_or(splash.radius, radius_range);
  return splash;
}

command::Island read_island(const JsonObjectReader& fields, Size pond_size) {
  fields.reject_unknown_fields({"x", "y", "from", "radius", "erase"});
  command::Island island{read_stroke(fields, pond_size)};
  island.radius = fields["radius"].read_int_or(island.radius, radius_range);
  island.erase = fields["erase"].read_optional_bool().value_or(island.erase);
  return island;
}

command::Rain read_rain(const JsonObjectReader& fields) {
  fields.reject_unknown_fields({"on", "rate", "power"});
  return {fields["on"].read_optional_bool(), fields["rate"].read_optional_number(rain_rate_range),
          fields["power"].read_optional_number(rain_power_range)};
}

command::Mask read_mask(const JsonObjectReader& fields, Size pond_size) {
  fields.reject_unknown_fields({"x", "y", "width", "height", "runs"});
  const Point corner{fields["x"].read_coordinate(pond_size.width),
                     fields["y"].read_coordinate(pond_size.height)};
  const Rect area{corner.x, corner.y, fields["width"].read_int({1, pond_size.width - corner.x}),
                  fields["height"].read_int({1, pond_size.height - corner.y})};
  const std::size_t cells = area.get_size().get_area();

  std::vector<std::uint32_t> runs;
  std::size_t covered = 0;
  for (const JsonField& run : fields["runs"].read_array({1, cells + 1})) {
    covered += runs.emplace_back(run.read_int({0, static_cast<int>(cells)}));
  }
  if (covered != cells) {
    throw RequestError(ErrorCode::out_of_range,
                       fmt::format("runs must add up to the rectangle's {} cells, got {}", cells, covered));
  }
  return {area, std::move(runs)};
}

struct CommandSerializer {
  Json& object;

  void write_stroke(const Stroke& path) const {
    object["x"] = path.to.x;
    object["y"] = path.to.y;
    if (path.from != path.to) object["from"] = {path.from.x, path.from.y};
  }

  void operator()(const command::Splash& splash) const {
    write_stroke(splash.stroke);
    if (splash.power != command::Splash{}.power) object["power"] = splash.power;
    if (splash.radius != command::Splash{}.radius) object["radius"] = splash.radius;
  }

  void operator()(const command::Island& island) const {
    write_stroke(island.stroke);
    if (island.radius != command::Island{}.radius) object["radius"] = island.radius;
    if (island.erase) object["erase"] = true;
  }

  void operator()(const command::Rain& rain) const {
    if (rain.on) object["on"] = *rain.on;
    if (rain.rate) object["rate"] = *rain.rate;
    if (rain.power) object["power"] = *rain.power;
  }

  void operator()(const command::Mask& mask) const {
    object["x"] = mask.area.x;
    object["y"] = mask.area.y;
    object["width"] = mask.area.width;
    object["height"] = mask.area.height;
    object["runs"] = mask.runs;
  }

  void operator()(const command::Damping& damping) const { object["value"] = damping.value; }
  void operator()(const command::Pause& pause) const { object["on"] = pause.on; }
  void operator()(const command::SetLook& look) const { object["name"] = get_style(look.look).name; }
  void operator()(const command::Reset& /*reset*/) const {}
  void operator()(const command::Clear& /*clear*/) const {}
};

}  // namespace

std::string_view consume_type(JsonObjectReader& fields, std::span<const std::string_view> types) {
  const std::string_view type = types[fields.consume_field("type").read_enum_index(types)];
  fields.set_description(type);
  return type;
}

Command read_command(std::string_view type, const JsonObjectReader& fields, Size pond_size) {
  const auto read_only_field = [&](std::string_view name) {
    fields.reject_unknown_fields({name});
    return fields[name];
  };
  if (type == "splash") return read_splash(fields, pond_size);
  if (type == "island") return read_island(fields, pond_size);
  if (type == "rain") return read_rain(fields);
  if (type == "mask") return read_mask(fields, pond_size);
  if (type == "damping") return command::Damping{read_only_field("value").read_number(damping_range)};
  if (type == "pause") return command::Pause{read_only_field("on").read_bool()};
  if (type == "look") return command::SetLook{read_look(read_only_field("name"))};
  fields.reject_unknown_fields({});
  if (type == "reset") return command::Reset{};
  if (type == "clear") return command::Clear{};
  throw std::logic_error("the command type " + quote_text(type) + " has no reader");
}

void write_command(const Command& command, Json& object) {
  object["type"] = command_types.at(command.index());
  std::visit(CommandSerializer{object}, command);
}

Look read_look(const JsonField& field) {
  constexpr auto names = std::apply([](auto... style) { return std::array{style.name...}; }, look_styles);
  return look_styles.at(field.read_enum_index(names)).look;
}

PondConfig read_config(const JsonObjectReader& fields) {
  PondConfig config;
  config.size = {fields["width"].read_int_or(config.size.width, {min_side, max_side}),
                 fields["height"].read_int_or(config.size.height, {min_side, max_side})};
  if (fields["look"]) config.look = read_look(fields["look"]);
  return config;
}

}  // namespace pond
