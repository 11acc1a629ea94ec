#include "faults/fault_injector.hpp"

#include <fmt/format.h>

namespace pond::testing {

std::string format_fault_plan(const FaultPlan& plan) {
  return fmt::format(
      "{} x{} from {} #{}", fault_kind_names.at(static_cast<std::size_t>(plan.kind)), plan.call_count,
      plan.trigger ? store_call_names.at(static_cast<std::size_t>(*plan.trigger)) : "call", plan.call_index);
}

void FaultInjector::enable(const FaultPlan& plan) {
  const std::lock_guard lock(mutex_);
  plan_ = plan;
  faulty_calls_.clear();
}

void FaultInjector::disable() {
  const std::lock_guard lock(mutex_);
  plan_.reset();
}

std::optional<FaultKind> FaultInjector::take_fault(StoreCall call) {
  const std::lock_guard lock(mutex_);
  if (!plan_ || std::ssize(faulty_calls_) == plan_->call_count) return std::nullopt;
  if (faulty_calls_.empty()) {
    if (plan_->trigger && plan_->trigger != call) return std::nullopt;
    if (plan_->call_index-- > 0) return std::nullopt;
  }
  faulty_calls_.push_back(call);
  return plan_->kind;
}

std::vector<StoreCall> FaultInjector::get_faulty_calls() const {
  const std::lock_guard lock(mutex_);
  return faulty_calls_;
}

}  // namespace pond::testing
