// Checks proto/command.schema.json against the parser.
#include <cmath>
#include <fstream>

#include <nlohmann/json.hpp>

#include "protocol/client_message.hpp"
#include "protocol/commands.hpp"
#include "support/catch.hpp"
#include "support/project.hpp"

namespace pond::testing {
namespace {

const Json& get_command_schema() {
  static const Json schema = Json::parse(std::ifstream(get_project_path("proto/command.schema.json")));
  return schema;
}

const Json& resolve_reference(const Json& rule) {
  if (!rule.contains("$ref")) return rule;
  return get_command_schema().at(Json::json_pointer(rule["$ref"].get<std::string>().substr(1)));
}

auto parse_body(const Json& command) {
  return parse_client_message(command.dump(), {max_side, max_side}).body;
}

/// Returns the parser's error message, or an empty string. A mask's runs are adjusted to fit its rectangle.
std::string get_error_with_field(Json command, const std::string& field, const Json& value) {
  command[field] = value;
  if (command.contains("runs") && (field == "width" || field == "height")) {
    command["runs"] = Json::array({value});
  }
  const auto body = parse_body(command);
  return std::holds_alternative<RequestError>(body) ? std::get<RequestError>(body).what() : "";
}

struct SampleValues {
  std::vector<Json> valid;
  std::vector<Json> invalid = {nullptr, Json::object()};
};

/// Returns values on both sides of each boundary of `rule`.
SampleValues make_samples(const Json& rule) {
  SampleValues samples;
  auto& [valid, invalid] = samples;
  const std::string type = rule.value("type", "");
  if (type == "number" || type == "integer") {
    const double low = rule["minimum"];
    const double high = rule.contains("maximum") ? rule["maximum"].get<double>()
                                                 : std::nextafter(rule["exclusiveMaximum"].get<double>(), 0);
    const bool is_integer = type == "integer";
    valid = {low, high};
    invalid.insert(invalid.end(),
                   {"1", true, is_integer ? low - 1 : low - 1e-9, is_integer ? high + 1 : high + 1e-9});
    (is_integer ? invalid : valid).emplace_back(std::min(low + 0.5, high));
  } else if (type == "boolean") {
    valid = {true, false};
    invalid.insert(invalid.end(), {0, "true"});
  } else if (type == "array" && rule.contains("maxItems")) {
    const SampleValues items = make_samples(resolve_reference(rule["items"]));
    for (const Json& item : items.valid) valid.emplace_back(rule["minItems"].get<std::size_t>(), item);
    for (const Json& item : items.invalid) invalid.emplace_back(rule["maxItems"].get<std::size_t>(), item);
    invalid.emplace_back(rule["minItems"].get<std::size_t>() - 1, items.valid[0]);
    invalid.emplace_back(rule["maxItems"].get<std::size_t>() + 1, items.valid[0]);
  } else if (type == "array") {
    invalid.insert(invalid.end(), {Json::array(), Json::array({-1, 2}), Json::array({0.5, 0.5})});
  } else if (rule.contains("enum")) {
    CHECK(rule["enum"].size() == look_styles.size());
    valid.assign(rule["enum"].begin(), rule["enum"].end());
    invalid.emplace_back("other");
  } else if (rule.contains("oneOf")) {
    const std::size_t max_length = rule["oneOf"][1]["maxLength"];
    valid = {1.5, std::string(max_length, 'x')};
    invalid.emplace_back(std::string(max_length + 1, 'x'));
  } else {
    valid.push_back(rule.at("const"));
  }
  return samples;
}

}  // namespace

TEST_CASE("the schema has the parser's commands, fields, ranges and defaults", "[protocol]") {
  const Json& choices = get_command_schema()["oneOf"];
  REQUIRE(choices.size() == command_types.size());
  for (std::size_t index = 0; index < choices.size(); ++index) {
    const Json& definition = resolve_reference(choices[index]);
    const Json& example = definition["examples"][0];
    CAPTURE(example.dump());
    REQUIRE(std::get<Command>(parse_body(example)).index() == index);

    std::string own_fields;
    for (const auto& property : definition["properties"].items()) {
      const std::string& field = property.key();
      const Json& rule = resolve_reference(property.value());
      CAPTURE(field);
      if (field != "type" && field != "id") own_fields += (own_fields.empty() ? "" : ", ") + field;

      const SampleValues samples = make_samples(rule);
      for (const Json& value : samples.valid) CHECK(get_error_with_field(example, field, value).empty());
      for (const Json& value : samples.invalid) {
        CHECK(get_error_with_field(example, field, value).starts_with(field + " must"));
      }

      Json without = example;
      without.erase(field);
      const Json& required = definition["required"];
      CHECK(std::holds_alternative<RequestError>(parse_body(without)) ==
            (std::find(required.begin(), required.end(), field) != required.end()));
      if (!rule.contains("default")) continue;
      Json with_default = without;
      with_default[field] = rule["default"];
      CHECK(std::get<Command>(parse_body(with_default)) == std::get<Command>(parse_body(without)));
    }
    CHECK(definition["additionalProperties"] == false);
    CHECK(get_error_with_field(example, "extra", 1)
              .ends_with("it takes " + (own_fields.empty() ? "none" : own_fields)));
  }
}

}  // namespace pond::testing
