#include "protocol/server_message.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/error_json.hpp"
#include "protocol/json.hpp"

namespace pond {
namespace {

std::string format_with_settings(Json message, const PondSettings& settings) {
  write_settings(settings, message);
  return to_text(message);
}

std::string format_id_field(std::string_view id) {
  return id.empty() ? std::string() : fmt::format(R"(,"id":{})", id);
}

}  // namespace

void write_settings(const PondSettings& settings, Json& object) {
  object["look"] = get_style(settings.look).name;
  object["damping"] = settings.damping;
  object["paused"] = settings.paused;
  object["rain"] = {{"on", settings.raining}, {"rate", settings.rain_rate}, {"power", settings.rain_power}};
}

std::string format_hello(Size size, Tick tick, const PondSettings& settings) {
  return format_with_settings({{"type", "hello"},
                               {"protocol", protocol_version},
                               {"width", size.width},
                               {"height", size.height},
                               {"tick", tick}},
                              settings);
}

std::string format_settings(Tick tick, const PondSettings& settings) {
  return format_with_settings({{"type", "settings"}, {"tick", tick}}, settings);
}

std::string format_timeline(const Timeline& timeline) {
  return to_text({{"type", "timeline"},
                  {"last_tick", timeline.last_tick},
                  {"ticks_per_stretch", timeline.ticks_per_bucket},
                  {"activity", timeline.activity}});
}

std::string format_playback(const PlaybackState& playback) {
  return to_text({{"type", "playback"},
                  {"tick", playback.tick},
                  {"playing", playback.playing},
                  {"speed", playback.speed},
                  {"loop", playback.loop},
                  {"skip_idle", playback.skip_idle},
                  {"locked", playback.locked}});
}

std::string format_you(std::uint64_t id, Role role, const AccessPolicy& policy) {
  Json message{{"type", "you"}, {"person", id}, {"role", get_name(role)}};
  policy.write(message);
  return to_text(message);
}

std::string format_people(std::size_t count, const std::vector<PersonEntry>& people) {
  Json listed = Json::array();
  for (const auto& [id, name, colour] : people) {
    listed.push_back({{"person", id}, {"name", name}, {"colour", colour}});
  }
  return to_text({{"type", "people"}, {"count", count}, {"listed", listed}});
}

std::string format_pointers(const std::vector<PointerEntry>& pointers) {
  Json moved = Json::array();
  for (const auto& [id, cell] : pointers) {
    moved.push_back(cell ? Json{id, cell->x, cell->y} : Json::array({id}));
  }
  return to_text({{"type", "pointers"}, {"moved", moved}});
}

std::string format_ack(std::string_view id, Tick tick) {
  return fmt::format(R"({{"type":"ack"{},"tick":{}}})", format_id_field(id), tick);
}

std::string format_error(std::string_view id, const RequestError& error) {
  return format_error_json(error, format_id_field(id));
}

std::string format_pong(std::string_view id, ServerTime now) {
  return fmt::format(R"({{"type":"pong"{},"time":{:.2f}}})", format_id_field(id), now.count());
}

std::string format_clock(Tick tick, ServerTime due) {
  return fmt::format(R"({{"type":"clock","tick":{},"time":{:.2f}}})", tick, due.count());
}

std::string format_wall(std::string_view build, const WallLayout* layout) {
  return to_text(
      {{"type", "wall"}, {"build", build}, {"layout", layout != nullptr ? to_json(*layout) : Json()}});
}

std::string format_screens(const std::vector<ScreenStatus>& screens) {
  constexpr std::array<std::string_view, 4> state_names = {"unseen", "online", "silent", "offline"};
  Json listed = Json::array();
  for (const auto& [name, state, report, time_since_report] : screens) {
    Json& entry =
        listed.emplace_back(Json{{"name", name}, {"state", state_names.at(static_cast<std::size_t>(state))}});
    if (state == ScreenState::unseen) continue;
    entry.update(
        {{"fps", report.fps}, {"lag_ms", report.lag_ms}, {"silent_seconds", time_since_report.count()}});
  }
  return to_text({{"screens", listed}});
}

std::string format_loading(double progress) {
  return fmt::format(R"({{"type":"loading","progress":{:.4f}}})", progress);
}

std::string format_incoming(std::size_t bytes) {
  return fmt::format(R"({{"type":"incoming","bytes":{}}})", bytes);
}

}  // namespace pond
