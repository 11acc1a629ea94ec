#pragma once

#include <optional>

#include "client/client_event_loop.hpp"
#include "load/load_config.hpp"
#include "load/load_stats.hpp"

namespace pond::load {

/// Creates and deletes the rooms of one run through the HTTP API. Each method runs `loop` on the calling
/// thread until its requests complete.
class TestRooms {
 public:
  TestRooms(client::ClientEventLoop& loop, const LoadConfig& config) : loop_(loop), config_(config) {}

  /// Deletes the remaining rooms.
  ~TestRooms();
  TestRooms(const TestRooms&) = delete;
  TestRooms& operator=(const TestRooms&) = delete;

  /// Creates the rooms. Stops at the first error, which it returns, or when `is_interrupted` is set.
  std::optional<client::ClientError> create(const bool& is_interrupted);

  /// Returns the WebSocket URL of each room, with its player key.
  std::vector<client::ServerUrl> get_socket_urls() const;

  /// Downloads the log of the room at index `room`. Throws if the request fails.
  std::string fetch_log(std::size_t room);

  /// Deletes the rooms. Each failure is recorded in `stats`.
  void remove(LoadStats& stats);

 private:
  struct Room {
    std::string name;
    std::string owner_key;
    std::string player_key;
  };

  using Operation = std::function<void(std::size_t index, Task callback)>;

  /// Runs `operation` for each index below `count`, up to 8 at a time, until one sets `failure_`.
  void run_concurrently(std::size_t count, const Operation& operation);
  void create_room(const std::string& name, const Task& callback);
  bool check_response(const client::HttpResponse& response);

  client::ClientEventLoop& loop_;
  const LoadConfig& config_;
  std::vector<Room> rooms_;
  std::optional<client::ClientError> failure_;
};

/// The tick counters of a server's /metrics.
struct TickCounts {
  double all = 0;
  double late = 0;
};

/// Parses Prometheus text. Returns an empty value unless `metrics` has both counters.
std::optional<TickCounts> read_tick_counts(const std::string& metrics);

}  // namespace pond::load
