#pragma once

#include <thread>

#include "async/sync_wait.hpp"
#include "protocol/error_helpers.hpp"
#include "storage/room_store.hpp"

namespace pond::testing {

inline bool wait_until(const std::function<bool()>& condition) {
  for (int attempt = 0; attempt < 3000 && !condition(); ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return condition();
}

inline std::string make_splash_line(Tick tick) {
  return format_log_line({tick, command::Splash{{{9, 9}, {9, 9}}}});
}

/// Wraps a `RoomStore` with calls that block for their results.
class BlockingStore {
 public:
  explicit BlockingStore(std::unique_ptr<RoomStore> store) : store_(std::move(store)) {}

  RoomStore* operator->() { return store_.get(); }
  RoomStore& operator*() { return *store_; }

  Result<RecoveredRoom> open(const std::string& room) {
    return sync_wait<Result<RecoveredRoom>>(
        [&](auto callback) { store_->open(room, std::make_shared<Job>(), callback); });
  }

  std::string append(const std::string& room, const std::string& lines) {
    const auto result = sync_wait<Result<>>([&](auto callback) { store_->append(room, lines, callback); });
    return result ? "stored" : format_error_text(result.get_error());
  }

  Result<LogSnapshot> read(const std::string& room) {
    return sync_wait<Result<LogSnapshot>>([&](auto callback) { store_->read(room, callback); });
  }

  Result<> remove(const std::string& room) {
    return sync_wait<Result<>>([&](auto callback) { store_->remove(room, Tombstone::keep, callback); });
  }

  Result<> create(const std::string& room, std::optional<std::string> metadata, std::string log) {
    const auto read_chunk = [log = std::move(log)]() mutable { return std::exchange(log, {}); };
    return sync_wait<Result<>>([&](auto callback) {
      store_->create(room, {metadata, read_chunk}, callback);
    });
  }

  std::optional<StoredRoom> describe(const std::string& room) {
    return sync_wait<Result<std::optional<StoredRoom>>>(
               [&](auto callback) { store_->describe(room, callback); })
        .get_or_throw();
  }

  bool wait_until_writable() {
    return wait_until([this] { return !store_->get_write_error(); });
  }

 private:
  std::unique_ptr<RoomStore> store_;
};

}  // namespace pond::testing
