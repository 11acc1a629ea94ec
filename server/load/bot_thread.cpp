#include "load/bot_thread.hpp"

#include <ctime>

namespace pond::load {
namespace {

constexpr std::chrono::milliseconds lag_probe_interval{7};  // not a divisor of the tick interval

Duration get_thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

BotThread::BotThread(std::vector<BotConfig> bot_configs, TimePoint start) {
  for (BotConfig& bot_config : bot_configs) bots_.emplace_back(loop_, stats_, std::move(bot_config), start);
  measure_timer_lag(start);
  thread_ = std::thread([this] {
    loop_.run_until([this] { return is_stopping_; });
    bots_.clear();
    loop_.run();
  });
}

BotThread::~BotThread() {
  loop_.post([this] { is_stopping_ = true; });
  thread_.join();
}

BotThread::ThreadSample BotThread::take_sample() {
  return invoke_and_wait([this] {
    ThreadSample sample{std::exchange(stats_, {}), 0, true, true, get_thread_cpu_time()};
    for (const Bot& bot : bots_) {
      sample.connected_count += bot.is_connected() ? 1 : 0;
      sample.all_attempted_join = sample.all_attempted_join && bot.has_attempted_join();
      sample.is_drained = sample.is_drained && bot.is_drained();
    }
    return sample;
  });
}

void BotThread::begin_shutdown() {
  invoke_and_wait([this] {
    for (Bot& bot : bots_) bot.begin_shutdown();
  });
}

void BotThread::finish() {
  invoke_and_wait([this] {
    for (Bot& bot : bots_) bot.finish();
  });
}

/// Timer lag estimates how much of the measured latency the load generator itself causes.
void BotThread::measure_timer_lag(TimePoint due) {
  for (const TimePoint now = loop_.now(); due <= now; due += lag_probe_interval) {
    stats_.generator_lag.add(now - due);
  }
  loop_.post_at(due, [this, due] { measure_timer_lag(due); });
}

}  // namespace pond::load
