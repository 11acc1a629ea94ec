#include "redis/redis_store.hpp"

#include <fmt/format.h>

#include "async/run_on.hpp"
#include "base/logging.hpp"
#include "protocol/room_metadata.hpp"
#include "redis/read_ahead.hpp"
#include "storage/checkpoint.hpp"
#include "storage/recovery.hpp"

namespace pond::redis {
namespace {

using namespace std::chrono_literals;
using std::to_string;

constexpr std::size_t rooms_per_call = 1000;

ResultCallback<Reply> discard_reply(ResultCallback<> callback) {
  return [callback = std::move(callback)](const Result<Reply>& reply) {
    reply ? callback({}) : callback(reply.get_error());
  };
}

/// Returns the metadata arguments of pond.lua: the text, and whether the room is public.
ScriptArguments make_metadata_arguments(const std::string& metadata) {
  const auto parsed = Result<RoomMetadata>::try_invoke([&] { return parse_room_metadata(metadata); });
  return {metadata, parsed && parsed->policy.visibility == Visibility::public_room ? "1" : "0"};
}

}  // namespace

std::optional<StoredRoom> parse_stored_room(const Reply& description) {
  if (description.is_nil) return std::nullopt;
  const std::vector<Reply>& items = description.items;
  const std::string& name = items.at(0).text;
  const auto header = Result<LogHeader>::try_invoke(
      [&] { return LogReader(make_text_source(items.at(1).text), get_log_name(name)).get_header(); });
  return StoredRoom{name, header, items.at(2).is_nil ? std::nullopt : std::optional(items[2].text),
                    std::chrono::seconds(items.at(3).number), static_cast<std::uint64_t>(items.at(4).number)};
}

RedisStore::RedisStore(const Url& url, StorageLimits limits, const std::string& host, std::uint16_t port)
    : limits_(limits),
      registration_(url, host, port),
      write_connection_(url, 2s),
      bulk_connection_(url, 5s) {}

void RedisStore::deregister() {
  cancel_loads();
  write_connection_.finish();
  registration_.deregister();
}

void RedisStore::finish() {
  deregister();
  jobs_.join();
  checkpoint_pool_.join();
  read_ahead_pool_.join();
  bulk_connection_.finish();
}

void RedisStore::send(std::string action, std::string room, ScriptArguments arguments,
                      ResultCallback<Reply> callback) {
  write_connection_.send(
      registration_.make_script_arguments(std::move(action), std::move(room), std::move(arguments)),
      std::move(callback));
}

std::vector<StoredRoom> RedisStore::list() {
  std::vector<StoredRoom> rooms;
  for (std::size_t first = 0;; first += rooms_per_call) {
    const Reply found = bulk_connection_.call(registration_.make_script_arguments(
        "list", {}, {to_string(first), to_string(first + rooms_per_call - 1)}));
    for (const Reply& item : found.items) {
      if (auto room = parse_stored_room(item)) rooms.push_back(std::move(*room));
    }
    if (found.items.size() < rooms_per_call) return rooms;
  }
}

std::vector<std::string> RedisStore::list_tombstones() {
  const Reply found = bulk_connection_.call(registration_.make_script_arguments("list_tombstones"));
  std::vector<std::string> rooms;
  for (const Reply& item : found.items) rooms.push_back(item.text);
  return rooms;
}

std::optional<RequestError> RedisStore::get_write_error() const {
  if (registration_.get_log_bytes() >= limits_.get_rejection_threshold()) return make_log_limit_error();
  if (queued_bytes_ > max_queued_log_bytes) {
    return RequestError(ErrorCode::not_stored,
                        fmt::format("over {} bytes of commands are queued for Redis", max_queued_log_bytes));
  }
  if (auto error = registration_.get_error()) return error;
  return registration_.get_write_error();
}

void RedisStore::open(const std::string& room, JobPtr job, ResultCallback<RecoveredRoom> callback) {
  const auto log = std::make_shared<OpenLog>();
  {
    const std::lock_guard lock(mutex_);
    logs_[room] = log;
  }
  const auto recover_from = [this, room, log](const Reply& opened, Job& recovery) {
    const auto length = static_cast<std::uint64_t>(opened.items.at(1).number);
    const RecoveredLog recovered =
        length == 0 ? RecoveredLog{}
                    : recover_log(make_snapshot(room, length, opened.items.at(2).text), recovery);
    const std::lock_guard lock(mutex_);
    *log = {to_string(opened.items.at(0).number), recovered.end, recovery.get_client_id()};
    return recovered.room;
  };
  send("open", room, {},
       [this, recover_from, job = std::move(job),
        callback = std::move(callback)](const Result<Reply>& opened) {
         run_job(
             jobs_, job, [=](Job& recovery) { return recover_from(opened.get_or_throw(), recovery); },
             callback);
       });
}

/// Each append carries its expected offset, so after one fails, those queued behind it fail too. A hash line
/// is optional, so a rejected one with nothing queued behind it is rolled back.
void RedisStore::write_lines(const std::string& room, AppendKind kind, std::string lines,
                             const ResultCallback<LogPosition>& callback) {
  std::unique_lock lock(mutex_);
  const auto log = logs_.contains(room) ? logs_[room] : std::make_shared<OpenLog>();
  const OpenLog before = *log;
  log->end.advance_past(lines);
  const LogPosition end = log->end;
  lock.unlock();

  const std::size_t size = lines.size();
  queued_bytes_ += size;
  send("append", room,
       {before.epoch, to_string(before.end.offset), std::move(lines), to_string(limits_.log_bytes)},
       [this, kind, log, size, start = before.end, end, callback](const Result<Reply>& reply) {
         queued_bytes_ -= size;
         if (kind == AppendKind::hash_line && !reply &&
             reply.get_error().get_code() != ErrorCode::unconfirmed) {
           const std::lock_guard relock(mutex_);
           if (log->end.offset == end.offset) log->end = start;
         }
         reply ? callback(end) : callback(reply.get_error());
       });
}

void RedisStore::append(const std::string& room, std::string lines, ResultCallback<> callback) {
  write_lines(room, AppendKind::commands, std::move(lines),
              [callback = std::move(callback)](const Result<LogPosition>& end) {
                end ? callback({}) : callback(end.get_error());
              });
}

void RedisStore::append_hash(const std::string& room, Tick tick, HashEntry hash,
                             std::shared_ptr<const PondState> checkpoint, Task on_log_lost) {
  if (get_write_error()) return;  // a lost hash line would also fail the next command
  write_lines(room, AppendKind::hash_line, format_log_line({tick, hash}),
              [this, room, checkpoint = std::move(checkpoint), client_id = get_open_log(room).client_id,
               on_log_lost = std::move(on_log_lost)](const Result<LogPosition>& end) {
                if (!end && end.get_error().get_code() == ErrorCode::unconfirmed) on_log_lost();
                if (end && checkpoint) {
                  checkpoint_pool_.post([=, this] { checkpoints_.save(room, *checkpoint, *end, client_id); });
                }
              });
}

void RedisStore::read(const std::string& room, ResultCallback<LogSnapshot> callback) {
  const std::uint64_t expected = get_open_log(room).end.offset;
  send("get_length", room, {},
       [this, room, expected, callback = std::move(callback)](const Result<Reply>& reply) {
         callback(Result<LogSnapshot>::try_invoke([&] {
           if (static_cast<std::uint64_t>(reply.get_or_throw().items.at(0).number) != expected) {
             throw RequestError(ErrorCode::not_stored, "an earlier command could not be stored");
           }
           return make_snapshot(room, expected, reply->items.at(1).text);
         }));
       });
}

void RedisStore::peek(const std::string& room, ResultCallback<LogSnapshot> callback) {
  send("get_length", room, {}, [this, room, callback = std::move(callback)](const Result<Reply>& reply) {
    callback(Result<LogSnapshot>::try_invoke([&] {
      const std::vector<Reply>& items = reply.get_or_throw().items;
      return make_snapshot(room, items.at(0).number, items.at(1).text);
    }));
  });
}

RedisStore::OpenLog RedisStore::get_open_log(const std::string& room) {
  const std::lock_guard lock(mutex_);
  return logs_.contains(room) ? *logs_[room] : OpenLog();
}

void RedisStore::close(const std::string& room) {
  const std::lock_guard lock(mutex_);
  logs_.erase(room);
}

void RedisStore::create(const std::string& room, NewStoredRoom contents, ResultCallback<> callback) {
  const auto job = std::make_shared<Job>(contents.client_id);
  const auto write_room = [this, room, contents = std::move(contents)](const Job& upload) {
    LogPosition end;
    for (std::string chunk = contents.read_chunk(); !chunk.empty(); chunk = contents.read_chunk()) {
      upload.yield();
      write_connection_.call(registration_.make_script_arguments(
          "stage", room, {to_string(end.offset), chunk, to_string(limits_.get_rejection_threshold())}));
      end.advance_past(chunk);
    }
    ScriptArguments arguments =
        contents.metadata ? make_metadata_arguments(*contents.metadata) : ScriptArguments();
    arguments.insert(arguments.begin(), to_string(end.offset));
    write_connection_.call(registration_.make_script_arguments("commit", room, arguments));
    if (contents.state) checkpoints_.save(room, *contents.state, end, contents.client_id);
  };
  run_job(jobs_, job, write_room, std::move(callback));
}

void RedisStore::save_metadata(const std::string& room, std::string metadata, ResultCallback<> callback) {
  send("save_metadata", room, make_metadata_arguments(metadata), discard_reply(std::move(callback)));
}

void RedisStore::remove(const std::string& room, Tombstone tombstone, ResultCallback<> callback) {
  close(room);
  send("remove", room, {to_string(tombstone == Tombstone::keep ? max_tombstones : 0)},
       discard_reply(std::move(callback)));
}

void RedisStore::describe(const std::string& room, ResultCallback<std::optional<StoredRoom>> callback) {
  send("read_back", room, {}, [callback = std::move(callback)](const Result<Reply>& reply) {
    callback(Result<std::optional<StoredRoom>>::try_invoke(
        [&] { return parse_stored_room(reply.get_or_throw()); }));
  });
}

LogSnapshot RedisStore::make_snapshot(const std::string& room, std::uint64_t length,
                                      const std::string& creation_epoch) {
  const auto read_range = [this, room, creation_epoch](std::uint64_t offset, std::span<char> buffer) {
    for (std::size_t filled = 0; filled < buffer.size();) {
      const Reply chunk = bulk_connection_.call(registration_.make_script_arguments(
          "read", room, {creation_epoch, to_string(offset + filled), to_string(buffer.size() - filled)}));
      if (chunk.text.empty()) {
        throw RequestError(ErrorCode::bad_log, get_log_name(room) + ": Redis has lost the bytes at offset " +
                                                   to_string(offset + filled));
      }
      filled += chunk.text.copy(&buffer[filled], buffer.size() - filled);
    }
    return buffer.size();
  };
  LogSnapshot snapshot = checkpoints_.make_snapshot(room, concatenate_bytes(read_range, length, ""), length);
  snapshot.bytes = add_read_ahead(snapshot.bytes, read_ahead_pool_);
  return snapshot;
}

}  // namespace pond::redis
