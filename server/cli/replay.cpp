#include <cmath>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include "cli/replay_command.hpp"
#include "cli/subcommands.hpp"
#include "media/exporter.hpp"
#include "protocol/commands.hpp"

namespace pond::cli {
namespace {

/// Converts `90`, `1.5s`, `2m` or `1h` to a tick number.
std::string to_tick(const std::string& text) {
  const std::map<std::string, double> ticks_per_unit = {
      {"s", 60}, {"m", 3600}, {"min", 3600}, {"h", 216'000}};
  const std::string error_message =
      "must be a tick, or a time such as 1.5s, 2m or 1h, got " + quote_text(text);
  const std::size_t digit_count = std::min(text.size(), text.find_first_not_of("0123456789."));
  const auto unit = ticks_per_unit.find(text.substr(digit_count));
  const bool has_unit = unit != ticks_per_unit.end();
  double number = 0;
  if (!CLI::detail::lexical_cast(text.substr(0, digit_count), number) ||
      (!has_unit && (digit_count < text.size() || number != std::floor(number)))) {
    throw CLI::ValidationError(error_message);
  }
  const double tick = std::round(number * (has_unit ? unit->second : 1));
  if (tick > static_cast<double>(tick_range.max)) throw CLI::ValidationError(error_message);
  return std::to_string(static_cast<Tick>(tick));
}

void check_output(ReplayOptions& options, bool has_rate) {
  try {
    const media::ExportKind kind = media::get_export_kind(options.output);
    // Browsers slow down a GIF whose frames last less than 20 ms.
    if (kind == media::ExportKind::animation && !has_rate) options.frames_per_second = 30;
    if (kind == media::ExportKind::image && options.to != options.from) {
      throw std::invalid_argument(
          "an image holds one tick; choose it with --at, or number the files, as in %06d.png");
    }
  } catch (const std::invalid_argument& error) {
    throw CLI::ValidationError("--output", error.what());
  }
}

void check_and_run(ReplayOptions options, const CLI::App& command) {
  if (command.count("--at") > 0) options.to = options.from;
  if (options.to && *options.to < options.from) {
    throw CLI::ValidationError(
        fmt::format("--to is tick {}, before --from, tick {}", *options.to, options.from));
  }
  if (options.pgm && isatty(STDOUT_FILENO) != 0) {
    throw CLI::ValidationError("--pgm", "writes binary; send standard output to a file or a pipe");
  }
  if (command.count("--output") > 0) {
    check_output(options, command.count("--fps") > 0);
  } else if (!options.pgm && command.count("--from") + command.count("--fps") > 0) {
    throw CLI::ValidationError("--from and --fps select frames, so they need --output or --pgm");
  }
  run_replay(options);
}

}  // namespace

void add_replay(CLI::App& program) {
  const auto options = std::make_shared<ReplayOptions>();
  CLI::App& command = *program.add_subcommand("replay", "Replay a log at full speed, to verify or export it");
  command.option_defaults()->always_capture_default(false);
  command.add_option("LOG", options->log, "The log, or - for standard input")->required();
  command.add_flag("--verify", options->verify, "Check the log's hashes; fail if it has none");
  auto* pgm = command.add_flag("--pgm", options->pgm, "Write each frame's shade to standard output");
  auto* output =
      command.add_option("-o,--output", options->output, "Export: shot.png, %06d.png, video.mp4, loop.gif")
          ->type_name("FILE")
          ->excludes(pgm);

  const auto add_tick_option = [&](const char* name, auto& tick, const char* help) {
    return command.add_option(name, tick, help)->transform(to_tick)->option_text("TICK");
  };
  auto* from = add_tick_option("--from", options->from, "The first tick to export, or a time: 1.5s, 2m, 1h");
  auto* to = add_tick_option("--to", options->to, "The last tick to play");
  add_tick_option("--at", options->from, "Export only this tick")->excludes(from, to);

  const auto add_number = [&](const char* name, auto& number, int max, const char* help) {
    return command.add_option(name, number, help)->check(CLI::Range(1, max))->option_text("N");
  };
  add_number("--fps", options->frames_per_second, 60, "Frames per second (default: 60; 30 for a GIF)");
  auto* scale =
      add_number("--scale", options->scale, 64, "Pixels per cell (default: 4; 2 for a GIF)")->needs(output);
  add_number("--width", options->width, max_export_side, "Output width in pixels")
      ->needs(output)
      ->excludes(scale);
  command.add_flag("-f,--force", options->overwrite, "Overwrite existing files");
  command.callback([options, &command] { check_and_run(*options, command); });
}

}  // namespace pond::cli
