#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/json.hpp"

namespace pond {

/// An inclusive range.
template <class T>
struct Range {
  T min;
  T max;
};

/// One untrusted value. Each `read_*` method returns it validated, or throws a `RequestError` that names the
/// field, the allowed values and the actual one.
class JsonField {
 public:
  /// `value` is null for a field that is absent.
  JsonField(std::string_view name, const Json* value) : name_(name), value_(value) {}

  explicit operator bool() const { return value_ != nullptr; }

  bool read_bool() const;
  double read_number(Range<double> range) const;

  /// Also accepts `12.0`.
  std::int64_t read_int64(Range<std::int64_t> range) const;
  int read_int(Range<int> range) const { return static_cast<int>(read_int64({range.min, range.max})); }

  /// Reads a column or row below `side`. Fractions round down.
  int read_coordinate(int side) const;

  std::string_view read_string(std::size_t max_bytes) const;

  /// Returns the index of the value in `names`.
  std::size_t read_enum_index(std::span<const std::string_view> names) const;

  /// Reads a query parameter that is `true` or `false`, or returns `fallback` if it is absent.
  bool read_flag_or(bool fallback) const;

  /// Returns the elements, each with this field's name.
  std::vector<JsonField> read_array(Range<std::size_t> length) const;

  /// Returns the raw value. Throws if the field is absent.
  const Json& get_json() const;

  // These accept an absent field.
  std::optional<bool> read_optional_bool() const;
  std::optional<double> read_optional_number(Range<double> range) const;
  std::optional<std::int64_t> read_optional_int64(Range<std::int64_t> range) const;
  int read_int_or(int fallback, Range<int> range) const { return *this ? read_int(range) : fallback; }

  /// Throws "NAME must be `allowed`, got VALUE".
  [[noreturn]] void throw_invalid(ErrorCode code, std::string_view allowed) const;

 private:
  std::string_view name_;
  const Json* value_;
};

/// Reads the fields of an untrusted JSON object.
class JsonObjectReader {
 public:
  /// `description` names the object in messages. Both it and `object` must outlive this.
  JsonObjectReader(const Json& object, std::string_view description);
  JsonObjectReader(Json&&, std::string_view) = delete;

  JsonField operator[](std::string_view name) const;

  /// Like `operator[]`, and exempts the field from `reject_unknown_fields`. For fields that the caller
  /// handles.
  JsonField consume_field(std::string_view name);

  /// Throws for a field that is neither in `names` nor taken, so that a misspelling never selects a default.
  void reject_unknown_fields(std::initializer_list<std::string_view> names) const;

  void set_description(std::string_view description) { description_ = description; }

 private:
  const Json& object_;
  std::string_view description_;
  std::uint64_t consumed_field_mask_ = 0;  // a bit for each field, by index
};

}  // namespace pond
