#pragma once

#include <functional>
#include <type_traits>
#include <utility>
#include <variant>

#include "base/request_error.hpp"

namespace pond {

/// Converts the exception that is being handled. Any but a `RequestError` is logged and becomes
/// `internal_error`, because its text may hold paths. Call it only from a `catch` block.
RequestError get_current_error();

/// A value or a `RequestError`, for results that cross threads.
template <class T = std::monostate>
class Result {
 public:
  Result() = default;
  Result(T value) : result_(std::move(value)) {}             // NOLINT(google-explicit-constructor)
  Result(RequestError error) : result_(std::move(error)) {}  // NOLINT(google-explicit-constructor)

  /// Returns the result of `action`, or `get_current_error()` if it throws.
  template <class Action>
  static Result try_invoke(Action action) {
    try {
      if constexpr (std::is_void_v<decltype(action())>) {
        action();
        return {};
      } else {
        return action();
      }
    } catch (...) {
      return get_current_error();
    }
  }

  explicit operator bool() const { return result_.index() == 0; }
  const T& operator*() const { return std::get<T>(result_); }
  const T* operator->() const { return &**this; }
  /// Returns the value, or throws the error.
  const T& get_or_throw() const {
    if (!*this) throw RequestError(get_error());
    return **this;
  }

  const RequestError& get_error() const { return std::get<RequestError>(result_); }

 private:
  std::variant<T, RequestError> result_;
};

/// Called once, on whichever thread finished the work.
template <class T = std::monostate>
using ResultCallback = std::function<void(const Result<T>&)>;

}  // namespace pond
