#include <csignal>
#include <cstdlib>
#include <thread>

#include <CLI/CLI.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include "app/operator_token.hpp"
#include "app/server.hpp"
#include "base/file_limit.hpp"
#include "base/logging.hpp"
#include "base/stop_signals.hpp"
#include "cli/config_sources.hpp"
#include "cli/subcommands.hpp"
#include "web/security_policy.hpp"

namespace pond::cli {
namespace {

struct ServeFlags {
  app::ServerOptions server;
  std::string redis;
  std::optional<std::size_t> cells_per_address;
  double retention_days = 0;
  std::vector<std::string> looping_replays;
  std::string log_level = "info";
};

std::filesystem::path get_default_data_directory() {
  const char* data_home = std::getenv("XDG_DATA_HOME");
  if (data_home != nullptr && *data_home == '/') return std::filesystem::path(data_home) / "pond";
  const char* home = std::getenv("HOME");
  return home == nullptr ? std::filesystem::path() : std::filesystem::path(home) / ".local/share/pond";
}

app::ServerOptions make_server_options(const ServeFlags& flags) {
  app::ServerOptions options = flags.server;
  if (options.data_directory.empty() && flags.redis.empty()) {
    throw CLI::ValidationError("--data", "is required, because HOME is not set");
  }
  options.per_address.cells = flags.cells_per_address.value_or(
      std::max<std::size_t>(options.rooms.loaded_cells / 3, PondConfig().size.get_area()));
  options.per_address.log_bytes = static_cast<double>(options.storage_limits.log_bytes) / 10;
  if (flags.retention_days > 0) {
    options.rooms.retention = std::chrono::ceil<Duration>(flags.retention_days * std::chrono::hours(24));
  }
  try {
    const web::SecurityPolicy validated_policy(options.trust);
    if (!flags.redis.empty()) options.redis = redis::parse_url(flags.redis);
    for (const std::string& argument : flags.looping_replays) {
      const std::size_t equals = argument.find('=');
      const std::filesystem::path log = argument.substr(equals + 1);
      const std::string name = equals == std::string::npos ? log.stem().string() : argument.substr(0, equals);
      check_room_name(name);
      if (name == "new" || !options.looping_replays.emplace(name, log).second) {
        throw std::invalid_argument(fmt::format("--replay name {} is reserved or already in use", name));
      }
    }
  } catch (const std::exception& error) {
    throw CLI::ValidationError(error.what());
  }
  options.trust.hosts.push_back(options.listen.host.find(':') == std::string::npos ? options.listen.host
                                                                                   : "localhost");
  return options;
}

/// Raises RLIMIT_NOFILE to its hard limit, and lowers `max_connections` if necessary, so that descriptors
/// remain for room logs.
void apply_file_limit(app::ServerOptions& options) {
  const std::size_t file_limit = raise_file_limit();
  const std::size_t reserved_file_count = std::min(
      file_limit / 2, 32 + 4 * options.threads + std::min(file_limit / 4, options.rooms.loaded_rooms));
  net::ListenOptions& listen = options.listen;
  if (listen.max_connections + listen.get_spare_connection_count() + reserved_file_count <= file_limit) {
    return;
  }
  listen.max_connections = file_limit - reserved_file_count;
  listen.max_connections -= std::min(listen.max_connections - 1, listen.get_spare_connection_count());
  logging::warning(
      "the open file limit is too low, so max_connections was reduced; raise ulimit -n",
      {{"files", std::to_string(file_limit)}, {"max_connections", std::to_string(listen.max_connections)}});
}

void print_urls(const app::ServerOptions& options, std::uint16_t port) {
  const std::string& host = options.listen.host;
  const bool is_wildcard = options.listen.is_wildcard_host();
  const std::string url_host = is_wildcard                           ? "127.0.0.1"
                               : host.find(':') == std::string::npos ? host
                                                                     : '[' + host + ']';
  const std::string url = fmt::format("http://{}:{}/", url_host, port);
  fmt::print("pond is at {}{}\n", url, is_wildcard ? " and at this machine's other addresses" : "");
  for (const auto& [name, log] : options.looping_replays) {
    fmt::print("{} is at {}replays/{}\n", log.string(), url, name);
  }
  if (options.trust.operator_token.empty()) {  // never the token itself, since a service's output is logged
    fmt::print("the operator's page is at {}operator/ and its token is {}\n", url,
               options.redis ? "the reply to GET pond:operator_token in Redis"
                             : "in " + (options.data_directory / app::operator_token_file_name).string());
  }
  std::fflush(stdout);
}

void serve(const ServeFlags& flags) {
  app::ServerOptions options = make_server_options(flags);

  // Blocked before any thread starts, so that all threads inherit the mask and only `sigwait` receives them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  for (const int number : list_stop_signals()) sigaddset(&stop_signals, number);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  logging::start(flags.log_level);
  apply_file_limit(options);

  const app::Server server(options);
  logging::info("serving", {{"version", POND_VERSION},
                            {"port", std::to_string(server.get_port())},
                            {"store", options.redis ? "Redis at " + options.redis->to_string()
                                                    : options.data_directory.string()}});
  print_urls(options, server.get_port());

  int signal = 0;
  sigwait(&stop_signals, &signal);
  logging::info("stopping");
  pthread_sigmask(SIG_UNBLOCK, &stop_signals, nullptr);  // a second signal terminates the process
}

}  // namespace

void add_serve(CLI::App& program) {
  const auto flags = std::make_shared<ServeFlags>();
  app::ServerOptions& server = flags->server;
  server.threads = std::max(1U, std::thread::hardware_concurrency());
  server.data_directory = get_default_data_directory();

  CLI::App& command = *program.add_subcommand("serve", "Run the server");
  command.add_option("--host", server.listen.host,
                     "Address to listen on; 0.0.0.0 accepts remote connections");
  command.add_option("--port", server.listen.port, "TCP port; 0 selects a free port")
      ->check(CLI::Range(0, 65535));
  command.add_option("--threads", server.threads, "Worker threads for rooms and connections")
      ->check(CLI::Range(1, 1024));
  command.add_option("--data", server.data_directory, "Data directory, where rooms are stored")
      ->type_name("DIR");
  command
      .add_option("--redis", flags->redis,
                  "Store rooms in Redis, and form a cluster with the other servers that use it")
      ->type_name("URL");
  command
      .add_option("--advertise", server.advertised_host,
                  "Host at which peers reach this server; default: the address that Redis sees")
      ->type_name("HOST");
  command.add_option("--replay", flags->looping_replays, "Loop a log at /replays/NAME")
      ->type_name("[NAME=]FILE")
      ->delimiter(',')
      ->default_str("");

  command.add_option("--log-level", flags->log_level, "Minimum level logged to standard error")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}));

  const auto add_list = [&](const char* name, std::vector<std::string>& list, const char* type,
                            const char* help) {
    command.add_option(name, list, help)
        ->transform([](const std::string& entry) { return boost::trim_copy(entry); })
        ->type_name(type)
        ->delimiter(',')
        ->default_str("")
        ->group("Trust");
  };
  add_list("--allow-host", server.trust.hosts, "NAME", "Host name to accept in the Host header");
  add_list("--allow-origin", server.trust.origins, "ORIGIN", "Origin allowed to make cross-origin requests");
  add_list("--embed-origin", server.trust.embed_origins, "ORIGIN",
           "Origin allowed to embed the pages in a frame; * for all");

  add_list("--trusted-proxy", server.trust.proxies, "ADDRESS",
           "IP address or range whose X-Forwarded-For is trusted, besides loopback");
  add_list("--unlimited-address", server.trust.unlimited, "ADDRESS",
           "IP address or range exempt from per-address limits");
  command
      .add_option("--operator-token", server.trust.operator_token,
                  "Token for /operator/ and remote /metrics; generated if not given")
      ->group("Trust");

  const auto add_limit = [&](const char* name, auto& limit, const char* help) {
    return command.add_option(name, limit, help)->group("Limits");
  };
  const auto positive_range = CLI::Range(std::int64_t{1}, std::int64_t{1} << 50).description("");
  const CLI::AsSizeValue bytes(/*kb_is_1000=*/true);
  add_limit("--max-connections", server.listen.max_connections, "Concurrent connections")
      ->check(positive_range);
  add_limit("--max-rooms", server.rooms.loaded_rooms, "Loaded rooms")->check(positive_range);
  add_limit("--max-cells", server.rooms.loaded_cells, "Total cells of loaded rooms and their tiles")
      ->check(positive_range);
  add_limit("--max-stored-rooms", server.rooms.stored_rooms, "Stored rooms")->check(positive_range);
  add_limit("--max-connections-per-address", server.per_address.connections,
            "Concurrent connections per IP address")
      ->check(positive_range);
  add_limit("--max-rooms-per-address", server.per_address.ponds, "Loaded rooms and replays per IP address")
      ->check(positive_range);
  add_limit("--max-cells-per-address", flags->cells_per_address,
            "Loaded cells per IP address; default: --max-cells / 3")
      ->check(positive_range);
  add_limit("--max-load", server.max_load, "Worker utilization above which late ticks indicate overload")
      ->check(CLI::Range(0.001, 1.0).description(""));
  add_limit("--max-log-bytes", server.storage_limits.log_bytes, "Total size of room logs, such as 50GB")
      ->transform(bytes)
      ->check(positive_range);
  add_limit("--max-checkpoint-bytes", server.storage_limits.checkpoint_bytes, "Total size of checkpoints")
      ->transform(bytes);
  add_limit("--retention-days", flags->retention_days, "Delete rooms unused for this many days; 0 keeps them")
      ->check(CLI::Range(0.0, 36500.0).description(""));

  command.callback([flags, apply_config_sources = add_config_sources(command)] {
    apply_config_sources();
    serve(*flags);
  });
}

}  // namespace pond::cli
