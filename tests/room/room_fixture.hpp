#pragma once

#include <map>
#include <memory>

#include "async/fork_join_pool.hpp"
#include "room/memory_store.hpp"
#include "room/room_manager.hpp"
#include "stream/simulated_client.hpp"
#include "support/manual_event_loop.hpp"

namespace pond::testing {

/// One room whose executors are all one manual loop. Every picture that a client displays is compared with
/// the exact picture for its tick.
class RoomFixture {
 public:
  explicit RoomFixture(Size size = {96, 64}, Look look = Look::paper);
  ~RoomFixture();
  RoomFixture(const RoomFixture&) = delete;
  RoomFixture& operator=(const RoomFixture&) = delete;

  /// Connects a client, which must not outlive the fixture.
  std::unique_ptr<SimulatedClient> add_client(ClientConditions conditions = {}, ViewerOptions options = {},
                                              std::optional<Rect> view = {});

  /// Submits `command`. The returned optional is set when the result is available.
  std::shared_ptr<std::optional<Result<Tick>>> submit(const Command& command);
  void start_rain(double drops_per_second = 60) {
    submit(command::Rain{.on = true, .rate = drops_per_second});
  }

  /// Advances the clock by `time`, and captures each tick's exact picture.
  void run_for(Duration time);

  Tick get_tick() { return get_pond().get_last_tick(); }
  const Pond& get_pond();
  Picture compute_exact_picture(std::optional<Rect> view = {});

  ManualEventLoop loop;
  ForkJoinPool pool{1};
  MemoryStore store{loop};
  RoomManager manager{{{&loop}, {&loop}, {loop, std::ref(pool)}}, store, {}};
  RoomRef room;
  int max_error = 0;  // in shade levels
  std::size_t checked_picture_count = 0;

 private:
  void check_picture(const Picture& shown);

  FeedRegistry feeds_{loop};
  std::map<Tick, Picture> exact_pictures_;  // of recent ticks
};

}  // namespace pond::testing
