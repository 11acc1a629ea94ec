#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/load_command.hpp"
#include "cli/subcommands.hpp"
#include "protocol/commands.hpp"

namespace pond::cli {
namespace {

constexpr int max_bot_count = 1'000'000;

struct LoadFlags {
  LoadOptions options;
  std::string url;
  std::string look = "lagoon";
  std::string player_profile = "mixed";
  std::string log;
};

const std::map<std::string, load::PlayerProfile> player_profiles = {{"tap", load::PlayerProfile::tap},
                                                                    {"drag", load::PlayerProfile::drag},
                                                                    {"mixed", load::PlayerProfile::mixed}};

/// Unlike `CLI::Range`, it rejects "nan" and adds nothing to the help text.
CLI::Validator make_range_validator(double min, double max) {
  return {[min, max](const std::string& text) {
            double value = 0;
            const bool is_valid = CLI::detail::lexical_cast(text, value) && value >= min && value <= max;
            return is_valid ? "" : fmt::format("must be from {} to {}, got {}", min, max, quote_text(text));
          },
          ""};
}

LoadOptions validate_load_flags(const LoadFlags& flags) {
  LoadOptions options = flags.options;
  load::LoadConfig& config = options.config;
  try {
    config.server = client::parse_server_url(flags.url);
    client::check_key(config.token);
  } catch (const std::invalid_argument& error) {
    throw CLI::ValidationError(error.what());
  }
  if ((config.get_bot_count() == 0 && options.search != "viewers") ||
      config.get_bot_count() > max_bot_count) {
    throw CLI::ValidationError(fmt::format("there must be 1 to {} viewers and players in total, got {}",
                                           max_bot_count, config.get_bot_count()));
  }
  if (config.slow_percent + config.stalled_percent + config.reconnecting_percent > 100) {
    throw CLI::ValidationError("--slow, --stalled and --reconnecting add up to more than 100 percent");
  }
  if (!flags.log.empty() && config.player_count == 0) {
    throw CLI::ValidationError("--log needs at least one player");
  }

  config.player_profile = player_profiles.at(flags.player_profile);
  for (const LookStyle& style : look_styles) {
    if (style.name == flags.look) config.pond.look = style.look;
  }
  if (!flags.log.empty()) {
    config.recorded_commands =
        std::make_shared<load::RecordedCommands>(LogReader(make_file_source(flags.log), flags.log));
    config.pond = config.recorded_commands->config;
  }
  if (!options.search.empty() && options.thresholds == load::Thresholds{}) {
    if (config.player_count > 0) options.thresholds.latency_p99_ms = 100;
    if (config.player_count > 0 || config.rain) options.thresholds.frames_per_second = 55;
  }
  return options;
}

}  // namespace

void add_load(CLI::App& program) {
  const auto flags = std::make_shared<LoadFlags>();
  LoadOptions& options = flags->options;
  load::LoadConfig& config = options.config;
  CLI::App& app = *program.add_subcommand("load", "Load-test a server that you run");
  app.add_option("URL", flags->url, "Base URL of the server")->required();

  std::string group = "Load";
  const auto add = [&](const char* name, auto& value, double min, double max, const char* help) {
    return app.add_option(name, value, help)
        ->type_name("N")
        ->check(make_range_validator(min, max))
        ->group(group);
  };
  add("--rooms", config.room_count, 1, 100'000, "Rooms to create; they are deleted afterwards");
  add("--viewers", config.viewer_count, 0, max_bot_count, "Viewers per room");
  add("--players", config.player_count, 0, max_bot_count, "Players per room");
  add("--seconds", config.seconds, 0.1, 86'400, "Duration at full load, after the ramp");
  add("--ramp", config.ramp_seconds, 0, 86'400, "Seconds over which bots join; default: 1 s per 1000 bots");
  add("--slow", config.slow_percent, 0, 100, "Percent of viewers that take 50 ms per frame");
  add("--stalled", config.stalled_percent, 0, 100, "Percent of viewers that stop reading");
  add("--reconnecting", config.reconnecting_percent, 0, 100, "Percent of viewers that rejoin every 1 to 5 s");
  add("--seed", config.seed, 0, UINT32_MAX, "Random seed for bots and commands");
  add("--threads", config.thread_count, 1, 256,
      "Bot threads; default: 1 per 2500 bots, up to half the cores");

  group = "Ponds and commands";
  const auto add_choice = [&](const char* name, std::string& value, const auto& choices, const char* help) {
    return app.add_option(name, value, help)->type_name("")->check(CLI::IsMember(choices))->group(group);
  };
  std::vector<std::string> looks(look_styles.size());
  std::transform(look_styles.begin(), look_styles.end(), looks.begin(), std::mem_fn(&LookStyle::name));
  auto* width = add("--width", config.pond.size.width, min_side, max_side, "Pond width in cells");
  auto* height = add("--height", config.pond.size.height, min_side, max_side, "Pond height in cells");
  auto* look = add_choice("--look", flags->look, looks, "Pond look");
  add("--damping", config.damping, damping_range.min, damping_range.max,
      "Damping factor; default: derived from --width");
  add("--rain", config.rain, 1, 600, "Drops per second per room");
  auto* player_profile =
      add_choice("--behaviour", flags->player_profile, player_profiles, "Gestures that players make");
  auto* rate = add("--rate", config.commands_per_second, 0.1, 1000, "Commands per second per player");
  app.add_option("--log", flags->log, "Send the commands of this log in a loop, instead of random ones")
      ->type_name("FILE")
      ->excludes(width, height, look, player_profile, rate)
      ->group(group);

  group = "Thresholds, which set the exit status";
  load::Thresholds& limits = options.thresholds;
  constexpr double unbounded = 1e9;
  add("--max-p50", limits.latency_p50_ms, 0, unbounded, "Median splash latency in ms");
  add("--max-p95", limits.latency_p95_ms, 0, unbounded, "95th percentile of splash latency in ms");
  add("--max-p99", limits.latency_p99_ms, 0, unbounded, "99th percentile of splash latency in ms");
  add("--max-latency", limits.latency_max_ms, 0, unbounded, "Maximum splash latency in ms");
  add("--max-gap-p99", limits.frame_gap_p99_ms, 0, unbounded, "99th percentile of the frame gap in ms");
  add("--max-join-p99", limits.join_p99_ms, 0, unbounded, "99th percentile of the join time in ms");
  add("--min-fps", limits.frames_per_second, 0, 60, "Frames per second per bot");
  add("--max-late-ticks", limits.late_ticks_percent, 0, 100, "Percent of server ticks that are late");
  add("--max-errors", limits.errors, 0, unbounded, "Error count; an incorrect frame always fails the run");
  auto* search = add_choice("--search", options.search, std::vector<std::string>{"viewers", "rooms"},
                            "Find the largest count that meets the thresholds");
  add("--up-to", options.search_limit, 1, 100'000,
      "Upper bound of --search; default: 20000 viewers or 2000 rooms")
      ->needs(search);

  group = "Report";
  app.add_flag("--json", options.json, "Print JSON instead of text")->group(group);
  app.add_option("--html", options.html, "Also write an HTML report with charts")
      ->type_name("FILE")
      ->group(group);
  add("--check", config.checked_room_count, 0, 1000, "Rooms in which one bot's frames are verified");
  app.add_option("--token", config.token, "Operator token, to read late ticks from /metrics")
      ->envname("POND_OPERATOR_TOKEN")
      ->group(group);

  app.callback([flags] { run_load(validate_load_flags(*flags)); });
}

}  // namespace pond::cli
