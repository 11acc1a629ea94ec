#include "faults/faulty_store.hpp"

#include <thread>

namespace pond::testing {
namespace {

constexpr std::chrono::milliseconds injected_delay{20};

bool is_failure(std::optional<FaultKind> fault) {
  return fault && !is_delay(*fault);
}

bool is_applied_failure(std::optional<FaultKind> fault) {
  return fault == FaultKind::apply_then_unconfirmed || fault == FaultKind::apply_then_not_stored;
}

RequestError make_injected_error(FaultKind kind) {
  return {kind == FaultKind::apply_then_unconfirmed ? ErrorCode::unconfirmed : ErrorCode::not_stored,
          "injected store error"};
}

void throw_if_requested(std::optional<FaultKind> fault) {
  if (fault == FaultKind::throw_exception) throw std::runtime_error("injected store exception");
}

/// Applies `fault` to a call that blocks, and so reports an error by throwing it.
void apply_blocking_fault(std::optional<FaultKind> fault) {
  if (!fault) return;
  throw_if_requested(fault);
  if (is_failure(fault)) throw make_injected_error(*fault);
  std::this_thread::sleep_for(injected_delay);
}

LogSnapshot inject_read_faults(LogSnapshot recording, FaultInjector& injector) {
  recording.bytes = [bytes = recording.bytes, &injector](std::uint64_t offset, std::span<char> into) {
    apply_blocking_fault(injector.take_fault(StoreCall::read_bytes));
    return bytes(offset, into);
  };
  return recording;
}

}  // namespace

template <class T, class Call>
void FaultyStore::run_call(std::optional<FaultKind> fault, ResultCallback<T> callback, Call call_inner) {
  throw_if_requested(fault);
  if (fault == FaultKind::fail) {
    return worker_.post([callback] { callback(make_injected_error(FaultKind::fail)); });
  }
  const ResultCallback<T> report = [fault, callback = std::move(callback)](const Result<T>& result) {
    if (fault == FaultKind::delay_result) std::this_thread::sleep_for(injected_delay);
    callback(is_applied_failure(fault) ? Result<T>(make_injected_error(*fault)) : result);
  };
  run_in_order([call_inner = std::move(call_inner), report] { call_inner(report); },
               fault == FaultKind::delay_call);
}

void FaultyStore::run_in_order(Task task, bool is_delayed) {
  std::unique_lock lock(mutex_);
  if (!is_delayed && queued_call_count_ == 0) {
    lock.unlock();
    return task();
  }
  ++queued_call_count_;
  worker_.post([this, task = std::move(task), is_delayed] {
    if (is_delayed) std::this_thread::sleep_for(injected_delay);
    task();
    const std::lock_guard count_lock(mutex_);
    --queued_call_count_;
  });
}

void FaultyStore::set_log_valid(const std::string& room, bool is_valid) {
  const std::lock_guard lock(mutex_);
  if (is_valid) {
    invalid_logs_.erase(room);
  } else {
    invalid_logs_.insert(room);
  }
}

bool FaultyStore::is_log_valid(const std::string& room) {
  const std::lock_guard lock(mutex_);
  return !invalid_logs_.contains(room);
}

void FaultyStore::finish() {
  worker_.join();
  inner_.finish();
}

/// An applied failure lists the names, but can read none of the rooms.
std::vector<StoredRoom> FaultyStore::list() {
  const auto fault = injector_.take_fault(StoreCall::list);
  if (!is_applied_failure(fault)) {
    apply_blocking_fault(fault);
    return inner_.list();
  }
  std::vector<StoredRoom> rooms = inner_.list();
  for (StoredRoom& room : rooms) {
    room.header = make_injected_error(*fault);
    room.metadata.reset();
  }
  return rooms;
}

void FaultyStore::open(const std::string& room, JobPtr job, ResultCallback<RecoveredRoom> callback) {
  const auto fault = injector_.take_fault(StoreCall::open);
  set_log_valid(room, !is_failure(fault));
  run_call(fault, std::move(callback),
           [this, room, job](const auto& report) { inner_.open(room, job, report); });
}

void FaultyStore::append(const std::string& room, std::string lines, ResultCallback<> callback) {
  auto fault = is_log_valid(room) ? injector_.take_fault(StoreCall::append) : FaultKind::fail;
  if (is_applied_failure(fault)) fault = FaultKind::apply_then_unconfirmed;
  if (is_failure(fault)) set_log_valid(room, false);
  run_call(fault, std::move(callback), [this, room, lines = std::move(lines)](const auto& report) {
    inner_.append(room, lines, report);
  });
}

/// A append_hash that has no effect leaves the log valid. After one that is unconfirmed, its length is
/// unknown.
void FaultyStore::append_hash(const std::string& room, Tick tick, HashEntry hash,
                              std::shared_ptr<const PondState> checkpoint, Task on_log_lost) {
  if (!is_log_valid(room)) return;
  const auto fault = injector_.take_fault(StoreCall::append_hash);
  throw_if_requested(fault);
  if (fault == FaultKind::fail) return;
  if (is_applied_failure(fault)) set_log_valid(room, false);
  run_in_order(
      [=, this, checkpoint = std::move(checkpoint)] {
        inner_.append_hash(room, tick, hash, checkpoint, on_log_lost);
      },
      fault && is_delay(*fault));
  if (is_applied_failure(fault)) worker_.post(std::move(on_log_lost));
}

void FaultyStore::read(const std::string& room, ResultCallback<LogSnapshot> callback) {
  const auto fault = is_log_valid(room) ? injector_.take_fault(StoreCall::read) : FaultKind::fail;
  const ResultCallback<LogSnapshot> decorate =
      [&injector = injector_, callback = std::move(callback)](const Result<LogSnapshot>& recording) {
        callback(recording ? Result<LogSnapshot>(inject_read_faults(*recording, injector)) : recording);
      };
  run_call(fault, decorate, [this, room](const auto& report) { inner_.read(room, report); });
}

void FaultyStore::peek(const std::string& room, ResultCallback<LogSnapshot> callback) {
  run_call(injector_.take_fault(StoreCall::read), std::move(callback),
           [this, room](const auto& report) { inner_.peek(room, report); });
}

void FaultyStore::close(const std::string& room) {
  run_in_order([this, room] { inner_.close(room); });
}

void FaultyStore::create(const std::string& room, NewStoredRoom contents, ResultCallback<> callback) {
  run_call(injector_.take_fault(StoreCall::create), std::move(callback),
           [this, room, contents = std::move(contents)](const auto& report) {
             inner_.create(room, contents, report);
           });
}

void FaultyStore::save_metadata(const std::string& room, std::string metadata, ResultCallback<> callback) {
  run_call(injector_.take_fault(StoreCall::save_metadata), std::move(callback),
           [this, room, metadata = std::move(metadata)](const auto& report) {
             inner_.save_metadata(room, metadata, report);
           });
}

void FaultyStore::remove(const std::string& room, Tombstone tombstone, ResultCallback<> callback) {
  run_call(injector_.take_fault(StoreCall::remove), std::move(callback),
           [this, room, tombstone](const auto& report) { inner_.remove(room, tombstone, report); });
}

void FaultyStore::describe(const std::string& room, ResultCallback<std::optional<StoredRoom>> callback) {
  run_call(injector_.take_fault(StoreCall::describe), std::move(callback),
           [this, room](const auto& report) { inner_.describe(room, report); });
}

}  // namespace pond::testing
