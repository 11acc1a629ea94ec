#pragma once

#include <mutex>
#include <set>

#include "async/worker_pool.hpp"
#include "faults/fault_injector.hpp"
#include "storage/room_store.hpp"

namespace pond::testing {

/// Forwards to another store, with the faults that `injector` chooses. It keeps the contract of `RoomStore`:
/// calls stay in order behind a delayed one, and a failed append invalidates the log until the next `open`.
/// An append that took effect always reports `unconfirmed`, because for a command `not_stored` is definite.
class FaultyStore final : public RoomStore {
 public:
  /// `inner` and `injector` must outlive this store and every `LogSnapshot` that it returns.
  FaultyStore(RoomStore& inner, FaultInjector& injector) : inner_(inner), injector_(injector) {}
  ~FaultyStore() override { finish(); }

  void finish() override;
  std::vector<StoredRoom> list() override;
  std::vector<std::string> list_tombstones() override { return inner_.list_tombstones(); }
  bool is_deleted(const std::string& room) const override { return inner_.is_deleted(room); }
  std::uint64_t get_log_bytes() const override { return inner_.get_log_bytes(); }
  std::optional<RequestError> get_write_error() const override { return inner_.get_write_error(); }
  void open(const std::string& room, JobPtr job, ResultCallback<RecoveredRoom> callback) override;
  void append(const std::string& room, std::string lines, ResultCallback<> callback) override;
  void append_hash(const std::string& room, Tick tick, HashEntry hash,
                   std::shared_ptr<const PondState> checkpoint, Task on_log_lost) override;
  void read(const std::string& room, ResultCallback<LogSnapshot> callback) override;
  void peek(const std::string& room, ResultCallback<LogSnapshot> callback) override;
  void close(const std::string& room) override;
  void create(const std::string& room, NewStoredRoom contents, ResultCallback<> callback) override;
  void save_metadata(const std::string& room, std::string metadata, ResultCallback<> callback) override;
  void remove(const std::string& room, Tombstone tombstone, ResultCallback<> callback) override;
  void describe(const std::string& room, ResultCallback<std::optional<StoredRoom>> callback) override;

 private:
  /// `call_inner(callback)` makes the real call.
  template <class T, class Call>
  void run_call(std::optional<FaultKind> fault, ResultCallback<T> callback, Call call_inner);

  /// Runs `task` inline, unless it or an earlier task is delayed.
  void run_in_order(Task task, bool is_delayed = false);

  void set_log_valid(const std::string& room, bool is_valid);
  bool is_log_valid(const std::string& room);

  RoomStore& inner_;
  FaultInjector& injector_;
  std::mutex mutex_;
  std::set<std::string> invalid_logs_;
  std::size_t queued_call_count_ = 0;
  WorkerPool worker_{1};  // runs delayed calls and reports errors
};

}  // namespace pond::testing
