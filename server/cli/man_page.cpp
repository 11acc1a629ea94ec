#include <string>
#include <string_view>

#include <CLI/CLI.hpp>
#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include "cli/subcommands.hpp"

// The man page is generated from the same option declarations as --help.
namespace pond::cli {
namespace {

constexpr std::string_view man_page_template = R"(.TH POND 1 "" "pond {version}" "User Commands"
.SH NAME
pond \- serve, watch, replay and load-test shared ripple ponds
.SH SYNOPSIS
.B pond
.I COMMAND
.RI [ OPTIONS ]
.br
.B pond
.RI [ COMMAND ]
.B \-\-help
.br
.B pond \-\-version
.SH DESCRIPTION
pond simulates one pond for each room, sends its frames to browsers, and records it as a log that replays exactly.
The web pages are embedded in the executable: run
.B pond serve
and open the URL that it prints.
.SH COMMANDS
{commands}.SH EXIT STATUS
0 for success, 1 for failure and 2 for a usage error.
.SH FILES
.TP
.I ~/.local/share/pond
The default data directory.
.TP
.I /etc/pond/pond.conf
The settings of the systemd service. A server started by hand does not read them.
.TP
.I /var/lib/pond
The data directory of the systemd service.
.SH SEE ALSO
The manual is in
.IR share/doc/pond/docs ,
under the prefix that pond is installed in, such as
.IR /usr .
)";

/// `\&` keeps a leading dot or quote from being read as a request.
std::string escape_roff(std::string text) {
  boost::replace_all(text, "\\", "\\e");
  boost::replace_all(text, "-", "\\-");
  boost::replace_all(text, "\n", "\n.br\n\\&");
  return "\\&" + text;
}

std::string format_man_entry(const CLI::Option& option) {
  std::string value = option.get_option_text();
  if (value.empty() && option.get_items_expected_max() > 0 && !option.get_positional()) {
    value = option.get_type_name();
  }
  std::string entry =
      fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", escape_roff(option.get_name(false, true)),
                  escape_roff(value), escape_roff(option.get_description()));
  // These two defaults depend on the machine that generates the page.
  const bool is_local_default = option.check_lname("threads") || option.check_lname("data");
  if (!value.empty() && !option.get_default_str().empty() && !is_local_default) {
    entry += fmt::format("(default: {})\n", escape_roff(option.get_default_str()));
  }
  if (!option.get_envname().empty()) entry += fmt::format("(or ${})\n", option.get_envname());
  return entry;
}

std::string format_man_section(const CLI::App& command) {
  std::string usage = "pond " + command.get_name();
  std::string entries;
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr() || option->get_group().empty()) continue;
    if (option->get_positional()) usage += ' ' + option->get_name(true);
    entries += format_man_entry(*option);
  }
  if (!command.get_footer().empty()) entries += fmt::format(".PP\n{}\n", escape_roff(command.get_footer()));
  return fmt::format(".SS {}\n{}.\n{}", usage, escape_roff(command.get_description()), entries);
}

}  // namespace

void add_man_page(CLI::App& program) {
  const auto print = [&program] {
    std::string commands;
    for (const CLI::App* command : program.get_subcommands({})) commands += format_man_section(*command);
    fmt::print(man_page_template, fmt::arg("version", POND_VERSION), fmt::arg("commands", commands));
    throw CLI::Success();
  };
  program.add_flag_callback("--man", print, "Print the man page, for man -l -, and exit");
}

}  // namespace pond::cli
