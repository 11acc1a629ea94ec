#include <fmt/format.h>

#include "protocol/commands.hpp"
#include "replay/history_key.hpp"
#include "web/handlers.hpp"

namespace pond::web {
namespace {

constexpr std::size_t max_upload_bytes = 64'000'000;
constexpr std::size_t download_chunk_bytes = 256 << 10;

/// Sends a log at the rate that the client reads it. The store is read on a pool.
class LogDownload final : public net::BodySource, public std::enable_shared_from_this<LogDownload> {
 public:
  LogDownload(const RequestContext& context, net::BodySink& sink, ByteSource bytes)
      : loop_(context.worker.loop),
        pool_(context.services.download_pool),
        sink_(sink),
        bytes_(std::move(bytes)) {}

  void on_ready() override {
    const auto read_chunk = [bytes = bytes_, offset = offset_] {
      std::string chunk(download_chunk_bytes, ' ');
      chunk.resize(bytes(offset, chunk));
      return make_shared_text(std::move(chunk));
    };
    run_on<SharedText>(pool_, read_chunk,
                       [&loop = loop_, self = weak_from_this()](const Result<SharedText>& chunk) {
                         post_to(loop, self, [chunk](LogDownload& download) { download.send_chunk(chunk); });
                       });
  }

 private:
  /// After a failure the client sees that the body is shorter than its Content-Length.
  void send_chunk(const Result<SharedText>& chunk) {
    if (!chunk || (*chunk)->empty()) return sink_.finish();
    offset_ += (*chunk)->size();
    sink_.write(*chunk);
  }

  EventLoop& loop_;
  Executor& pool_;
  net::BodySink& sink_;
  ByteSource bytes_;
  std::uint64_t offset_ = 0;
};

/// A download comes without the room's metadata, so its header must not require any. Blocks.
LogSnapshot remove_room_id(const LogSnapshot& log) {
  const LogReader reader(log.bytes, "the log");
  if (reader.get_header().room_id.empty()) return log;
  const std::string header = format_log_header(reader.get_config());
  const std::uint64_t body_offset = reader.get_next_position().offset;
  const auto read_bytes = [header, body_offset, bytes = log.bytes](std::uint64_t offset,
                                                                   std::span<char> output) {
    if (offset < header.size()) return header.copy(output.data(), output.size(), offset);
    return bytes(offset - header.size() + body_offset, output);
  };
  return {read_bytes, log.length - body_offset + header.size()};
}

Awaitable<LogSnapshot> read_room_log(const RoomRef& room, const JobPtr& job) {
  return await_value<LogSnapshot>([&room, &job](auto callback) {
    room->get_loop().post([room, job, callback] { room->source->read_log(callback, job); });
  });
}

Awaitable<ReplayRegistry::OpenResult> open_replay(ReplayRegistry& replays,
                                                  const ReplayRegistry::OpenRequest& request) {
  return await_value<ReplayRegistry::OpenResult>(
      [&replays, &request](auto callback) { replays.open(request, callback); });
}

Json describe_replay(const ReplayRegistry::OpenResult& replay) {
  const ReplayIndex& index = *replay.index;
  Json object{{"id", replay.id},
              {"width", index.get_config().size.width},
              {"height", index.get_config().size.height},
              {"last_tick", index.get_timeline().last_tick}};
  if (index.get_warning()) object["warning"] = *index.get_warning();
  return object;
}

/// Returns the extent of the client's history key, or nothing if the client may view the whole room.
std::optional<LogExtent> authorize_history(const RoomMetadata& metadata, const Credentials& credentials) {
  const auto extent = verify_history_key(metadata, credentials.key);
  if (extent) {
    check_not_banned(metadata, credentials);
  } else {
    require_role(Role::view, metadata, credentials);
  }
  return extent;
}

}  // namespace

Awaitable<> download_log(RequestContext& context) {
  const RoomRef room = context.open_room(Role::view);
  const JobPtr job = context.create_job();
  const LogSnapshot stored = co_await read_room_log(room, job);
  context.check_connected();
  const LogSnapshot log =
      co_await await_on(context.services.download_pool, [&] { return remove_room_id(stored); });
  context.require_role(Role::view);
  const net::Response head{200,
                           {{"Content-Type", "application/jsonl"},
                            {"Content-Length", std::to_string(log.length)},
                            {"Content-Disposition",
                             fmt::format("attachment; filename=\"{}.jsonl\"", context.get_resource_name())}}};
  context.stream(
      head, [&](net::BodySink& sink) { return std::make_shared<LogDownload>(context, sink, log.bytes); });
}

Awaitable<> open_history(RequestContext& context) {
  const Json query = context.get_query();
  const JsonObjectReader fields(query, "the query");
  fields.reject_unknown_fields({"tick", "progress"});
  const bool reports_progress = fields["progress"].read_flag_or(false);
  const auto start_tick = fields["tick"].read_optional_int64(tick_range);
  const auto replay_permit = context.acquire_replay_permit();

  const std::string& name = context.get_resource_name();
  const Credentials& credentials = context.client.credentials;
  ReplayRegistry& replays = context.services.replays;
  SharedMetadata metadata = context.require_role(Role::none);
  const auto key_extent = authorize_history(*metadata, credentials);
  const RoomRef room = context.open_room(Role::none);
  ReplayRegistry::OpenRequest request{
      {}, name + ".jsonl", {name, metadata}, start_tick, context.create_job(reports_progress)};
  ReplayRegistry::OpenResult replay;
  std::string_view stage = "room";
  try {
    request.log = co_await read_room_log(room, request.job);
    context.check_connected();
    if (key_extent) request.log = truncate_history(request.log, *key_extent);
    const auto elapsed_time = context.charge_elapsed_time();  // loading the room is free, as for a join
    stage = "timeline";
    request.job->set_progress(0);
    replay = co_await open_replay(replays, request);
  } catch (const RequestError& error) {
    if (!reports_progress || !request.job->is_cancelled() || !is_temporary(error.get_code())) throw;
    // Both stages keep their progress, so the client continues by repeating the request.
    co_return context.respond(Json{{"stage", stage}, {"progress", request.job->get_progress()}}, 202);
  }

  // A change of policy during those waits came before the replay existed, so it is applied now.
  metadata = context.require_role(Role::none);
  replays.apply_metadata(name, metadata);
  authorize_history(*metadata, credentials);
  if (!replays.contains(replay.id)) {
    throw RequestError(ErrorCode::server_full,
                       "the room's access changed while its history was opened; try again");
  }
  Json response = describe_replay(replay);
  // The previous owner's key is about to be revoked, and must leave nothing that is signed with the new keys.
  const bool is_previous_owner =
      metadata->key_rotation && metadata->key_rotation->previous_owner_hash == hash_key(credentials);
  if (metadata->key_hashes && !is_previous_owner) {
    response["history_key"] = make_history_key(*metadata, request.log.extent);
  }
  context.respond(response, 201);
}

Awaitable<> upload_replay(RequestContext& context) {
  const Json query = context.get_query();
  const JsonObjectReader fields(query, "the query");
  fields.reject_unknown_fields({"tick", "filename"});
  const std::string filename(fields["filename"] ? fields["filename"].read_string(255) : "log");
  const auto start_tick = fields["tick"].read_optional_int64(tick_range);
  const auto replay_permit = context.acquire_replay_permit();
  const auto upload_permit = acquire_or_throw(context.services.upload_quota, "uploads");
  std::string body = co_await context.read_body(max_upload_bytes);

  const auto elapsed_time = context.charge_elapsed_time();  // only now, since a slow link uses no CPU
  ReplayRegistry::OpenRequest request{{{}, body.size()}, filename, {}, start_tick, context.create_job()};
  request.log.bytes_in_memory = body.size();
  request.log.bytes = make_text_source(std::move(body));
  const Size size = co_await await_job(context, request.job, [&](Job& /*job*/) {
    return LogReader(request.log.bytes, filename).get_config().size;
  });
  const auto cell_permit = context.reserve_cells(size);
  context.check_connected();
  const auto replay = co_await open_replay(context.services.replays, request);
  context.respond(describe_replay(replay), 201);
}

}  // namespace pond::web
