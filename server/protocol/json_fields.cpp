#include "protocol/json_fields.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace pond {
namespace {

std::string describe_value(const Json& value) {
  if (value.is_string()) return quote_text(value.get_ref<const std::string&>());
  if (value.is_array()) return fmt::format("an array of {}", value.size());
  return value.is_object() ? "an object" : value.dump();
}

std::uint64_t get_bit_mask(std::size_t index) {
  return index < 64 ? std::uint64_t{1} << index : 0;
}

}  // namespace

void JsonField::throw_invalid(ErrorCode code, std::string_view allowed) const {
  if (value_ == nullptr) {
    throw RequestError(ErrorCode::missing_field, fmt::format("{} is missing; it must be {}", name_, allowed));
  }
  throw RequestError(code, fmt::format("{} must be {}, got {}", name_, allowed, describe_value(*value_)));
}

const Json& JsonField::get_json() const {
  if (!*this) throw_invalid(ErrorCode::missing_field, "given");
  return *value_;
}

bool JsonField::read_bool() const {
  if (!*this || !value_->is_boolean()) throw_invalid(ErrorCode::wrong_type, "true or false");
  return value_->get<bool>();
}

double JsonField::read_number(Range<double> range) const {
  const auto allowed = [&] { return fmt::format("from {} to {}", range.min, range.max); };
  if (!*this || !value_->is_number()) throw_invalid(ErrorCode::wrong_type, "a number " + allowed());
  const auto value = value_->get<double>();
  if (value < range.min || value > range.max) throw_invalid(ErrorCode::out_of_range, allowed());
  return value;
}

std::int64_t JsonField::read_int64(Range<std::int64_t> range) const {
  const auto allowed = [&] { return fmt::format("an integer from {} to {}", range.min, range.max); };
  if (!*this || !value_->is_number()) throw_invalid(ErrorCode::wrong_type, allowed());
  const auto value = value_->get<double>();  // exact, since no range reaches 2^53
  if (value < static_cast<double>(range.min) || value > static_cast<double>(range.max) ||
      value != std::floor(value)) {
    throw_invalid(ErrorCode::out_of_range, allowed());
  }
  return static_cast<std::int64_t>(value);
}

int JsonField::read_coordinate(int side) const {
  const auto allowed = [&] { return fmt::format("at least 0 and below {}", side); };
  if (!*this || !value_->is_number()) throw_invalid(ErrorCode::wrong_type, "a number, " + allowed());
  const auto value = value_->get<double>();
  if (value < 0 || value >= side) throw_invalid(ErrorCode::out_of_range, allowed());
  return static_cast<int>(value);
}

std::string_view JsonField::read_string(std::size_t max_bytes) const {
  const auto allowed = [&] { return fmt::format("a string of at most {} bytes", max_bytes); };
  if (!*this || !value_->is_string()) throw_invalid(ErrorCode::wrong_type, allowed());
  const auto& value = value_->get_ref<const std::string&>();
  if (value.size() > max_bytes) throw_invalid(ErrorCode::out_of_range, allowed());
  return value;
}

std::size_t JsonField::read_enum_index(std::span<const std::string_view> names) const {
  const auto allowed = [&] { return fmt::format("one of {}", fmt::join(names.begin(), names.end(), ", ")); };
  if (!*this || !value_->is_string()) throw_invalid(ErrorCode::wrong_type, allowed());
  const auto found = std::find(names.begin(), names.end(), value_->get_ref<const std::string&>());
  if (found == names.end()) {
    throw_invalid(name_ == "type" ? ErrorCode::unknown_type : ErrorCode::out_of_range, allowed());
  }
  return static_cast<std::size_t>(found - names.begin());
}

bool JsonField::read_flag_or(bool fallback) const {
  constexpr std::array<std::string_view, 2> names = {"false", "true"};
  return *this ? read_enum_index(names) == 1 : fallback;
}

std::vector<JsonField> JsonField::read_array(Range<std::size_t> length) const {
  const auto allowed = [&] {
    return length.min == length.max ? fmt::format("an array of {}", length.min)
                                    : fmt::format("an array of {} to {}", length.min, length.max);
  };
  if (!*this || !value_->is_array()) throw_invalid(ErrorCode::wrong_type, allowed());
  if (value_->size() < length.min || value_->size() > length.max) {
    throw_invalid(ErrorCode::out_of_range, allowed());
  }
  std::vector<JsonField> elements;
  elements.reserve(value_->size());
  for (const Json& element : *value_) elements.emplace_back(name_, &element);
  return elements;
}

std::optional<bool> JsonField::read_optional_bool() const {
  return *this ? std::optional(read_bool()) : std::nullopt;
}

std::optional<double> JsonField::read_optional_number(Range<double> range) const {
  return *this ? std::optional(read_number(range)) : std::nullopt;
}

std::optional<std::int64_t> JsonField::read_optional_int64(Range<std::int64_t> range) const {
  return *this ? std::optional(read_int64(range)) : std::nullopt;
}

JsonObjectReader::JsonObjectReader(const Json& object, std::string_view description)
    : object_(object), description_(description) {
  if (!object.is_object()) {
    JsonField(description, &object).throw_invalid(ErrorCode::bad_json, "a JSON object");
  }
}

JsonField JsonObjectReader::operator[](std::string_view name) const {
  for (const auto& [key, value] : object_.get_ref<const Json::object_t&>()) {
    if (key == name) return {name, &value};
  }
  return {name, nullptr};
}

JsonField JsonObjectReader::consume_field(std::string_view name) {
  std::size_t index = 0;
  for (const auto& field : object_.get_ref<const Json::object_t&>()) {
    if (field.first == name) consumed_field_mask_ |= get_bit_mask(index);
    ++index;
  }
  return (*this)[name];
}

void JsonObjectReader::reject_unknown_fields(std::initializer_list<std::string_view> names) const {
  std::size_t index = 0;
  for (const auto& field : object_.get_ref<const Json::object_t&>()) {
    const bool is_taken = (consumed_field_mask_ & get_bit_mask(index++)) != 0;
    if (is_taken || std::find(names.begin(), names.end(), field.first) != names.end()) continue;
    const std::string allowed =
        names.size() == 0 ? "none" : fmt::to_string(fmt::join(names.begin(), names.end(), ", "));
    throw RequestError(ErrorCode::unknown_field, fmt::format("{} has no field {}; it takes {}", description_,
                                                             quote_text(field.first), allowed));
  }
}

}  // namespace pond
