#include "protocol/json.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace pond {
namespace {

constexpr std::size_t max_depth = 8;
constexpr std::size_t max_fields = 64;  // in one object, where finding a key takes linear time

constexpr std::size_t max_containers = 10'000;  // each takes a hundred times the memory of its `{}`

/// Builds the document from the parser's events, applying our limits as it goes.
class LimitedSaxHandler final : public Json::json_sax_t {
 public:
  LimitedSaxHandler(Json& root, std::string_view text) : root_(root), slot_(&root), text_(text) {}

  bool null() override { return add_value(nullptr); }
  bool boolean(bool value) override { return add_value(value); }
  bool number_integer(number_integer_t value) override { return add_value(value); }
  bool number_unsigned(number_unsigned_t value) override { return add_value(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add_value(value); }
  bool string(string_t& value) override { return add_value(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_array(std::size_t /*size*/) override { return open_container(Json::array()); }
  bool end_array() override { return close_container(); }
  bool end_object() override { return close_container(); }

  bool start_object(std::size_t /*size*/) override {
    Json object = Json::object();
    object.get_ref<Json::object_t&>().reserve(8);  // growing would copy every field
    return open_container(std::move(object));
  }

  bool key(string_t& name) override {
    auto& fields = get_current_container().get_ref<Json::object_t&>();
    if (fields.size() == max_fields) {
      throw_bad_json(fmt::format("an object has more than {} fields", max_fields));
    }
    const auto [field, is_new] = fields.emplace(name, nullptr);
    if (!is_new) throw_bad_json(fmt::format("{} is given twice", quote_text(name)));
    slot_ = &field->second;
    return true;
  }

  bool parse_error(std::size_t position, const std::string& token, const Json::exception& error) override {
    constexpr int number_overflow = 406;
    if (error.id == number_overflow) {
      throw RequestError(ErrorCode::out_of_range,
                         fmt::format("the number {} is too large", quote_text(token)));
    }
    if (position > text_.size()) throw TruncatedJsonError();
    const std::string_view reason = error.what();
    if (reason.find("UTF-8") != std::string_view::npos) {
      throw_bad_json("not UTF-8 at " + format_position(position));
    }
    if (depth_ == 0 && !root_.is_null()) {
      throw_bad_json("more text follows the JSON at " + format_position(position));
    }
    const std::size_t context = std::min<std::size_t>(position, 16);
    throw_bad_json(fmt::format("not valid JSON at {}, near {}", format_position(position),
                               quote_text(text_.substr(position - context, context))));
  }

  /// `position` counts bytes from 1.
  std::string format_position(std::size_t position) const {
    const std::string_view before = text_.substr(0, position - 1);
    const std::size_t line_end = before.rfind('\n');
    if (line_end == std::string_view::npos) return fmt::format("byte {}", position);
    return fmt::format("line {}, byte {}", 1 + std::count(before.begin(), before.end(), '\n'),
                       position - 1 - line_end);
  }

 private:
  [[noreturn]] static void throw_bad_json(const std::string& message) {
    throw RequestError(ErrorCode::bad_json, message);
  }

  Json& get_current_container() { return *container_stack_.at(depth_ - 1); }

  bool add_value(Json value) {
    if (depth_ > 0 && get_current_container().is_array()) slot_ = &get_current_container().emplace_back();
    *slot_ = std::move(value);
    return true;
  }

  bool open_container(Json container) {
    if (depth_ == max_depth) throw_bad_json(fmt::format("the JSON is nested more than {} deep", max_depth));
    if (++container_count_ > max_containers) {
      throw_bad_json(fmt::format("the JSON has more than {} objects and lists", max_containers));
    }
    add_value(std::move(container));
    container_stack_.at(depth_++) = slot_;
    return true;
  }

  bool close_container() {
    --depth_;
    return true;
  }

  Json& root_;
  Json* slot_;  // where the next value goes
  std::string_view text_;
  std::array<Json*, max_depth> container_stack_{};
  std::size_t depth_ = 0;
  std::size_t container_count_ = 0;
};

}  // namespace

Json parse_json(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    throw RequestError(ErrorCode::bad_json,
                       "the text holds a NUL byte; it must be UTF-8, not UTF-16 or binary");
  }
  Json root;
  LimitedSaxHandler handler(root, text);
  Json::sax_parse(text, &handler);
  return root;
}

std::string to_text(const Json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace pond
