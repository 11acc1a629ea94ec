#include "load/test_rooms.hpp"

#include <cmath>
#include <sstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/random.hpp"
#include "protocol/commands.hpp"

namespace pond::load {
namespace {

constexpr std::size_t max_concurrent_requests = 8;

/// The web client's default: a wave stays visible for about one round trip.
double compute_default_damping(Size pond) {
  const double damping = std::round(1e4 * std::pow(PondSettings{}.damping, 160.0 / pond.width)) / 1e4;
  return std::clamp(damping, damping_range.min, damping_range.max);
}

}  // namespace

TestRooms::~TestRooms() {
  LoadStats unreported;
  remove(unreported);
}

std::optional<client::ClientError> TestRooms::create(const bool& is_interrupted) {
  const std::string run_id = generate_token(12);
  run_concurrently(config_.room_count, [&](std::size_t index, const Task& callback) {
    is_interrupted ? callback() : create_room(fmt::format("load-{}-{}", run_id, index + 1), callback);
  });
  return failure_;
}

void TestRooms::create_room(const std::string& name, const Task& callback) {
  const Size size = config_.pond.size;
  Json request{{"name", name},
               {"width", size.width},
               {"height", size.height},
               {"look", get_style(config_.pond.look).name}};
  if (config_.damping || !config_.recorded_commands) {
    request["damping"] = config_.damping.value_or(compute_default_damping(size));
  }

  loop_.fetch(
      "POST", config_.server.append_path("api/rooms"), to_text(request),
      [=, this](const client::HttpResponse& response) {
        if (!check_response(response)) return callback();
        try {
          const Json body = parse_json(response.body);
          const JsonObjectReader keys(JsonObjectReader(body, "a room")["keys"].get_json(), "keys");
          rooms_.push_back(
              {name, std::string(keys["own"].read_string(256)), std::string(keys["play"].read_string(256))});
        } catch (const RequestError& error) {
          failure_ = {fmt::format("this is not a pond server: {}", error.what()), {}};
          return callback();
        }
        if (!config_.rain) return callback();
        loop_.fetch("POST",
                    config_.server.append_path("api/rooms/" + name + "/commands", rooms_.back().owner_key),
                    format_command(command::Rain{.on = true, .rate = config_.rain}, 0),
                    [this, callback](const client::HttpResponse& rain_response) {
                      check_response(rain_response);
                      callback();
                    });
      });
}

std::vector<client::ServerUrl> TestRooms::get_socket_urls() const {
  std::vector<client::ServerUrl> urls;
  urls.reserve(rooms_.size());
  // With a key, a reconnect to a deleted room is rejected instead of creating it again.
  for (const Room& room : rooms_) {
    urls.push_back(config_.server.append_path("rooms/" + room.name + "/ws", room.player_key));
  }
  return urls;
}

std::string TestRooms::fetch_log(std::size_t room) {
  std::string log;
  run_concurrently(1, [&](std::size_t /*index*/, const Task& callback) {
    loop_.fetch("GET", config_.server.append_path("rooms/" + rooms_.at(room).name + "/log"), {},
                [&, callback](client::HttpResponse response) {
                  if (check_response(response)) log = std::move(response.body);
                  callback();
                });
  });
  if (failure_) throw std::runtime_error(failure_->message);
  return log;
}

void TestRooms::remove(LoadStats& stats) {
  std::size_t remaining_count = rooms_.size();
  std::optional<client::ClientError> first_failure;
  run_concurrently(rooms_.size(), [&](std::size_t index, const Task& callback) {
    const Room& room = rooms_[index];
    loop_.fetch("DELETE", config_.server.append_path("api/rooms/" + room.name, room.owner_key), {},
                [&, callback](const client::HttpResponse& response) {
                  if (response.status == 404 || check_response(response)) {
                    --remaining_count;
                  } else if (!first_failure) {
                    first_failure = {
                        fmt::format("room {} could not be deleted: {}", room.name, failure_->message), {}};
                  }
                  if (response.status != 0)
                    failure_.reset();  // only an unreachable server aborts the remaining requests
                  callback();
                });
  });
  if (first_failure) stats.add_error("room_left_behind", first_failure->message, remaining_count);
  rooms_.clear();
}

void TestRooms::run_concurrently(std::size_t count, const Operation& operation) {
  failure_.reset();
  std::size_t pending_count = 0;
  for (std::size_t index = 0; index < count && !failure_; ++index) {
    ++pending_count;
    operation(index, [&pending_count] { --pending_count; });
    loop_.run_until([&] { return pending_count < max_concurrent_requests; });
  }
  loop_.run_until([&] { return pending_count == 0; });
}

bool TestRooms::check_response(const client::HttpResponse& response) {
  if (response.is_success()) return true;
  const std::string status =
      fmt::format("{} responded with status {}", config_.server.authority, response.status);
  failure_ = response.status == 0 ? client::ClientError{response.body, {}}
                                  : client::parse_error_or(response.body, {status, {}});
  return false;
}

std::optional<TickCounts> read_tick_counts(const std::string& metrics) {
  std::map<std::string, double> sums;  // summed over all labels
  std::istringstream lines(metrics);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t value = line.rfind(' ');
    if (value != std::string::npos) {
      sums[line.substr(0, line.find_first_of("{ "))] += std::strtod(&line[value], nullptr);
    }
  }
  if (!sums.contains("pond_ticks_total") || !sums.contains("pond_late_ticks_total")) return std::nullopt;
  return TickCounts{sums["pond_ticks_total"], sums["pond_late_ticks_total"]};
}

}  // namespace pond::load
