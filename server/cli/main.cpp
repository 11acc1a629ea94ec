#include <csignal>
#include <cstdio>
#include <exception>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/standard_output.hpp"
#include "cli/subcommands.hpp"

namespace {

enum ExitStatus { success = 0, failure = 1, usage_error = 2 };

ExitStatus run(int argc, char** argv) {
  CLI::App program("A shared ripple pond.", "pond");
  program.set_version_flag("--version", "pond " POND_VERSION);
  pond::cli::add_man_page(program);
  program.require_subcommand(1);
  program.option_defaults()->always_capture_default();
  pond::cli::add_serve(program);
  pond::cli::add_replay(program);
  pond::cli::add_watch(program);
  pond::cli::add_load(program);
  pond::cli::add_move(program);
  try {
    program.parse(argc, argv);
    return success;
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0 || !program.get_subcommands().empty()) {
      return program.exit(error) == 0 ? success : usage_error;
    }
    fmt::print(stderr, "pond: {}\n\n{}",
               argc > 1 ? fmt::format("{:?} is not a subcommand", std::string_view(argv[1]))
                        : "a subcommand is required",
               program.help());
    return usage_error;
  }
}

}  // namespace

int main(int argc, char** argv) {
  // Report a closed pipe and the file size limit as write errors instead of terminating.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const ExitStatus status = run(argc, argv);
    pond::cli::flush_standard_output();
    return status;
  } catch (const std::exception& error) {
    fmt::print(stderr, "pond: {}\n", error.what());
    return failure;
  }
}
