#include "cli/config_sources.hpp"

#include <cstdlib>
#include <set>
#include <sstream>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <boost/algorithm/string.hpp>
#include <boost/property_tree/ini_parser.hpp>
#include <fmt/format.h>

#include "storage/file.hpp"

// CLI11's own support is not used: it gives the file precedence over variables, truncates a value at any `#`,
// and in some versions ignores an invalid variable.
namespace pond::cli {
namespace {

/// `source` names the variable or file in error messages.
void set_if_unset(CLI::Option& option, const std::string& value, const std::string& source) {
  if (option.count() > 0 || value.empty()) return;
  if (value.starts_with("~/")) {
    throw CLI::ValidationError(source, "~ is not expanded; use an absolute path");
  }
  try {
    option.add_result(value)->run_callback();
  } catch (const CLI::ParseError& error) {
    throw CLI::ValidationError(source, error.what());
  }
}

void apply_environment(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr()) continue;
    const std::string name =
        "POND_" + boost::to_upper_copy(boost::replace_all_copy(option->get_lnames().front(), "-", "_"));
    const char* value = std::getenv(name.c_str());
    if (value == nullptr) continue;
    if (name == "POND_PORT" && std::string_view(value).starts_with("tcp://")) {
      fmt::print(stderr, "pond: ignoring POND_PORT={:?}, which Kubernetes sets for a Service named pond\n",
                 std::string_view(value));
      continue;
    }
    set_if_unset(*option, value, name);
  }
}

/// Returns `text` without enclosing quotes or a trailing comment.
std::string strip_quotes_and_comment(const std::string& text) {
  if (text.starts_with('"') || text.starts_with('\'')) {
    const std::size_t end = text.find(text.front(), 1);
    const std::string rest = end == std::string::npos ? text : boost::trim_copy(text.substr(end + 1));
    if (rest.empty() || rest.starts_with('#')) return text.substr(1, end - 1);
  }
  if (text.starts_with('#')) return {};
  return boost::trim_copy(text.substr(0, std::min(text.find(" #"), text.find("\t#"))));
}

boost::property_tree::ptree read_settings(const std::string& path) {
  std::string text = read_file(path, /*max_bytes=*/1 << 20);
  if (text.find('\0') != std::string::npos) throw CLI::ValidationError(path, "must be saved as UTF-8");
  boost::erase_first(text, "\xEF\xBB\xBF");
  boost::replace_all(text, "\xC2\xA0", " ");  // no-break spaces, as pasted from web pages
  boost::replace_all(text, "\r\n", "\n");
  boost::replace_all(text, "\r", "\n");
  std::istringstream lines(text);
  boost::property_tree::ptree settings;
  try {
    read_ini(lines, settings);
  } catch (const boost::property_tree::ini_parser_error& error) {
    throw CLI::ValidationError(fmt::format("{}:{}", path, error.line()), error.message());
  }
  return settings;
}

void apply_file(CLI::App& app, const std::string& path) {
  std::set<const CLI::Option*> seen;
  for (const auto& [key, setting] : read_settings(path)) {
    const std::string name = boost::to_lower_copy(boost::replace_all_copy(key, "_", "-"));
    CLI::Option* option = app.get_option_no_throw("--" + name);
    if (option == nullptr || !option->get_configurable() || !setting.empty()) {
      throw CLI::ValidationError(path,
                                 fmt::format("{:?} is not a setting; write lines such as port = 8080", key));
    }
    if (!seen.insert(option).second) throw CLI::ValidationError(path, name + " is given twice");
    set_if_unset(*option, strip_quotes_and_comment(setting.data()), path);
  }
}

}  // namespace

std::function<void()> add_config_sources(CLI::App& app) {
  const auto path = std::make_shared<std::string>();
  app.add_option("--config", *path, "Read settings from lines such as: port = 8080")
      ->option_text("FILE")
      ->check(CLI::ExistingFile)
      ->configurable(false);
  app.footer("Each --some-flag can also be set by the environment variable POND_SOME_FLAG.");
  return [&app, path] {
    apply_environment(app);
    if (!path->empty()) apply_file(app, *path);
  };
}

}  // namespace pond::cli
