#pragma once

#include <deque>
#include <future>
#include <thread>

#include "client/client_event_loop.hpp"
#include "load/bot.hpp"

namespace pond::load {

/// Runs bots on a thread of its own. Call its methods from one other thread; each blocks until it has run.
class BotThread {
 public:
  struct ThreadSample {
    LoadStats stats;  // since the previous sample
    std::size_t connected_count = 0;
    bool all_attempted_join = true;
    bool is_drained = true;
    Duration cpu_time{};  // cumulative, of this thread
  };

  BotThread(std::vector<BotConfig> bot_configs, TimePoint start);

  /// Waits up to 1 s for the sockets to close.
  ~BotThread();

  /// Returns the statistics and resets them.
  ThreadSample take_sample();
  /// Calls `Bot::begin_shutdown` on every bot.
  void begin_shutdown();
  /// Calls `Bot::finish` on every bot.
  void finish();

 private:
  template <class Function>
  auto invoke_and_wait(Function function) {
    const auto task = std::make_shared<std::packaged_task<decltype(function())()>>(std::move(function));
    loop_.post([task] { (*task)(); });
    return task->get_future().get();
  }

  void measure_timer_lag(TimePoint due);

  client::ClientEventLoop loop_;
  LoadStats stats_;
  std::deque<Bot> bots_;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace pond::load
