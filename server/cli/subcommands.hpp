#pragma once

namespace CLI {
class App;
}

/// Each function declares a subcommand's flags and its callback. A callback throws `CLI::ParseError` for a
/// usage error (exit status 2), and any other exception for a failure (exit status 1).
namespace pond::cli {

void add_serve(CLI::App& program);
void add_move(CLI::App& program);
void add_replay(CLI::App& program);
void add_watch(CLI::App& program);
void add_load(CLI::App& program);
void add_man_page(CLI::App& program);

}  // namespace pond::cli
