#pragma once

#include <array>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pond::testing {

enum class FaultKind {
  fail,                    // the call has no effect, and reports `not_stored`
  delay_call,              // it takes effect late
  delay_result,            // it takes effect at once, and reports late
  apply_then_unconfirmed,  // it takes effect, and reports `unconfirmed`
  apply_then_not_stored,   // it takes effect, and reports `not_stored`
  throw_exception,         // it has no effect, and throws something other than a `RequestError`
};
inline constexpr std::array<std::string_view, 6> fault_kind_names = {
    "fail",           "delay_call", "delay_result", "apply_then_unconfirmed", "apply_then_not_stored",
    "throw_exception"};

/// The methods of `RoomStore` that can fail, and `read_bytes` for a call to the `ByteSource` of a
/// `LogSnapshot`.
enum class StoreCall {
  list,
  open,
  append,
  append_hash,
  read,
  read_bytes,
  create,
  save_metadata,
  remove,
  describe
};
inline constexpr std::array<std::string_view, 10> store_call_names = {
    "list",       "open",   "append",        "append_hash", "read",
    "read_bytes", "create", "save_metadata", "remove",      "describe"};

inline bool is_delay(FaultKind kind) {
  return kind == FaultKind::delay_call || kind == FaultKind::delay_result;
}

struct FaultPlan {
  FaultKind kind = FaultKind::fail;
  std::optional<StoreCall> trigger{};  // the type of call that `call_index` counts; empty for all types
  int call_index = 0;                  // of the first faulty call, from 0
  int call_count = 1;                  // consecutive faulty calls, of any type after the first
};

std::string format_fault_plan(const FaultPlan& plan);

/// Decides which calls are faulty. Several stores may share one. Safe from any thread.
class FaultInjector {
 public:
  void enable(const FaultPlan& plan);
  void disable();

  /// Counts a call, and returns its fault if it has one.
  std::optional<FaultKind> take_fault(StoreCall call);

  /// The faulty calls since the last `enable`.
  std::vector<StoreCall> get_faulty_calls() const;

 private:
  mutable std::mutex mutex_;
  std::optional<FaultPlan> plan_;
  std::vector<StoreCall> faulty_calls_;
};

}  // namespace pond::testing
