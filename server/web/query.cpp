#include "web/query.hpp"

#include <algorithm>
#include <array>

#include <boost/url/parse_query.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace pond::web {
namespace {

constexpr std::size_t max_parameters = 32;

/// The type depends on `name`, since a key or a room name may consist of digits too.
Json parse_parameter_value(std::string_view name, const std::string& text) {
  constexpr std::array<std::string_view, 7> numeric_names = {"width", "height", "damping", "fps",
                                                             "tick",  "offset", "limit"};
  const bool is_numeric =
      std::find(numeric_names.begin(), numeric_names.end(), name) != numeric_names.end() &&
      text.find_first_not_of("0123456789+-.eE") == std::string::npos && Json::accept(text);
  return is_numeric ? Json::parse(text) : Json(text);
}

}  // namespace

Json parse_query(const std::string& target) {
  Json object = Json::object();
  const std::size_t query_start = target.find('?');
  if (query_start == std::string::npos) return object;
  // Boost 1.81 reads on to the next NUL, whatever the view's length, so the target must be a whole string.
  const auto parsed = boost::urls::parse_query(std::string_view(target).substr(query_start + 1));
  if (!parsed || parsed->size() > max_parameters) {
    throw RequestError(
        ErrorCode::bad_request,
        fmt::format("the query must be at most {} percent-encoded parameters", max_parameters));
  }
  for (const auto& parameter : *parsed) {
    if (parameter.value.empty()) continue;  // an empty value counts as absent
    const std::string name = parameter.key.decode();
    if (object.contains(name)) {
      throw RequestError(ErrorCode::bad_request, quote_text(name) + " is given twice");
    }
    object[name] = parse_parameter_value(name, parameter.value.decode());
  }
  return object;
}

}  // namespace pond::web
