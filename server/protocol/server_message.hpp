#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/request_error.hpp"
#include "protocol/client_message.hpp"
#include "protocol/room_metadata.hpp"
#include "sim/state.hpp"

/// Messages from server to client: see proto/wire.md. An `id` is JSON text, or empty for none.
namespace pond {

inline constexpr int protocol_version = 1;

/// A replay's position and playback settings.
struct PlaybackState {
  Tick tick = 0;
  bool playing = true;
  double speed = 1;
  bool loop = false;
  bool skip_idle = false;
  bool locked = false;  // playback messages are rejected
};

/// A replay's length and activity histogram.
struct Timeline {
  Tick last_tick = 0;
  Tick ticks_per_bucket = 1;
  std::vector<std::uint64_t> activity;  // commands and drops in each bucket
};

struct PersonEntry {
  std::uint64_t id = 0;
  std::string_view name;
  std::string_view colour;
};

struct PointerEntry {
  std::uint64_t id = 0;
  std::optional<Point> cell;
};

/// `silent` is connected, but has not reported for 5 s.
enum class ScreenState { unseen, online, silent, offline };

struct ScreenStatus {
  std::string name;
  ScreenState state = ScreenState::unseen;
  message::Report report{};  // the latest report
  std::chrono::duration<double> time_since_report{};
};

/// Milliseconds on the server's monotonic clock, whose epoch is arbitrary.
using ServerTime = std::chrono::duration<double, std::milli>;

/// Adds `look`, `damping`, `paused` and `rain`.
void write_settings(const PondSettings& settings, Json& object);

/// Each `format_X` returns the JSON text of message X. `format_screens` is an HTTP response body.
std::string format_hello(Size size, Tick tick, const PondSettings& settings);
std::string format_settings(Tick tick, const PondSettings& settings);
std::string format_timeline(const Timeline& timeline);
std::string format_playback(const PlaybackState& playback);
/// The client's own id and role.
std::string format_you(std::uint64_t id, Role role, const AccessPolicy& policy);
std::string format_people(std::size_t count, const std::vector<PersonEntry>& people);
std::string format_pointers(const std::vector<PointerEntry>& pointers);
std::string format_ack(std::string_view id, Tick tick);
std::string format_error(std::string_view id, const RequestError& error);
std::string format_pong(std::string_view id, ServerTime now);
std::string format_clock(Tick tick, ServerTime due);
/// `build` identifies the web client's version. `layout` is null if the room has no wall.
std::string format_wall(std::string_view build, const WallLayout* layout);
std::string format_screens(const std::vector<ScreenStatus>& screens);
std::string format_loading(double progress);
/// Announces a large binary message.
std::string format_incoming(std::size_t bytes);

}  // namespace pond
