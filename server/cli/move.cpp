#include <set>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/subcommands.hpp"
#include "protocol/join_request.hpp"
#include "redis/transfer_endpoint.hpp"
#include "storage/file_store.hpp"
#include "storage/room_transfer.hpp"

namespace pond::cli {
namespace {

struct MoveFlags {
  std::string from;
  std::string to;
  std::vector<std::string> rooms;
  bool keep = false;
};

/// A data directory or a Redis server.
struct OpenStore {
  std::unique_ptr<RoomStore> store;
  std::unique_ptr<TransferEndpoint> endpoint;
};

OpenStore open_store(const std::string& location) {
  constexpr StorageLimits unlimited{std::uint64_t{1} << 50};  // quotas apply only to a running server
  if (location.find("://") == std::string::npos) {
    auto store = std::make_unique<FileStore>(location, unlimited);
    auto endpoint = std::make_unique<TransferEndpoint>(*store);
    return {std::move(store), std::move(endpoint)};
  }
  try {
    const redis::Url url = redis::parse_url(location);
    auto store = std::make_unique<redis::RedisStore>(url, unlimited);
    if (const auto error = store->get_registration().get_error()) {
      throw std::runtime_error(fmt::format("{} ({})", error->what(), url.to_string()));
    }
    auto endpoint = std::make_unique<redis::RedisTransferEndpoint>(*store, *store);
    return {std::move(store), std::move(endpoint)};
  } catch (const std::invalid_argument& error) {
    throw CLI::ValidationError(error.what());
  }
}

void move_rooms(const MoveFlags& flags) {
  std::error_code ignored_error;
  if (flags.from == flags.to ||
      std::filesystem::equivalent(flags.from + "/rooms", flags.to + "/rooms", ignored_error)) {
    throw CLI::ValidationError("FROM and TO are the same");
  }
  if (flags.from.find("://") == std::string::npos &&
      !std::filesystem::is_directory(std::filesystem::path(flags.from) / "rooms")) {
    throw std::runtime_error(fmt::format("{} is not a data directory", flags.from));
  }
  const OpenStore from = open_store(flags.from);
  const OpenStore to = open_store(flags.to);

  std::set<std::string> names(flags.rooms.begin(), flags.rooms.end());
  for (const std::string& name : names) check_room_name(name);
  if (names.empty()) {
    for (const StoredRoom& room : from.store->list()) names.insert(room.name);
    for (const std::string& name : from.store->list_tombstones()) {
      if (names.contains(name)) continue;
      const auto copied = Result<>::try_invoke([&] { copy_tombstone(name, *to.endpoint); });
      if (!copied && copied.get_error().get_code() != ErrorCode::conflict)
        copied.get_or_throw();  // a conflict means that the destination has a room of this name
    }
  }

  std::size_t failure_count = 0;
  for (const std::string& name : names) {
    try {
      const auto mode = flags.keep ? TransferMode::copy : TransferMode::move;
      const std::uint64_t bytes = transfer_room(name, *from.endpoint, *to.endpoint, mode);
      fmt::print("{} {}: {} bytes\n", flags.keep ? "copied" : "moved", name, bytes);
    } catch (const RequestError& error) {
      ++failure_count;
      fmt::print(stderr, "{}: {}\n", name, error.what());
    }
  }
  if (names.empty()) fmt::print("there are no rooms to move\n");
  if (failure_count > 0) {
    throw std::runtime_error(
        fmt::format("{} of {} rooms could not be transferred", failure_count, names.size()));
  }
}

}  // namespace

void add_move(CLI::App& program) {
  const auto flags = std::make_shared<MoveFlags>();
  CLI::App& command = *program.add_subcommand("move", "Move rooms between a data directory and Redis");
  command.option_defaults()->always_capture_default(false);
  command.add_option("FROM", flags->from, "Source: a data directory, or redis://HOST")->required();
  command.add_option("TO", flags->to, "Destination: a data directory, or redis://HOST")->required();
  command.add_option("ROOM", flags->rooms, "Rooms to move; default: all");
  command.add_flag("--keep", flags->keep, "Copy the rooms, and keep the originals");
  command.callback([flags] { move_rooms(*flags); });
}

}  // namespace pond::cli
