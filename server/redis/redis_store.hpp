#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "async/job_scheduler.hpp"
#include "redis/redis_checkpoints.hpp"
#include "redis/server_registration.hpp"
#include "storage/room_store.hpp"

namespace pond::redis {

/// A `RoomStore` in Redis: see docs/cluster.md. It writes only to rooms leased with
/// `ClusterRegistry::claim_room`.
class RedisStore final : public RoomStore {
 public:
  /// The arguments and exceptions are those of `ServerRegistration`.
  RedisStore(const Url& url, StorageLimits limits, const std::string& host = {}, std::uint16_t port = 0);
  ~RedisStore() override { finish(); }

  /// Completes the queued writes and releases every lease. Blocks. `finish` calls it first.
  void deregister();

  void cancel_loads() override { jobs_.cancel_all(); }
  void finish() override;

  std::vector<StoredRoom> list() override;
  std::vector<std::string> list_tombstones() override;
  bool is_deleted(const std::string& /*room*/) const override { return false; }
  std::uint64_t get_log_bytes() const override { return registration_.get_log_bytes(); }
  std::optional<RequestError> get_write_error() const override;
  void open(const std::string& room, JobPtr job, ResultCallback<RecoveredRoom> callback) override;
  void append(const std::string& room, std::string lines, ResultCallback<> callback) override;
  void append_hash(const std::string& room, Tick tick, HashEntry hash,
                   std::shared_ptr<const PondState> checkpoint, Task on_log_lost) override;
  void read(const std::string& room, ResultCallback<LogSnapshot> callback) override;
  void peek(const std::string& room, ResultCallback<LogSnapshot> callback) override;
  void close(const std::string& room) override;
  void create(const std::string& room, NewStoredRoom contents, ResultCallback<> callback) override;
  void save_metadata(const std::string& room, std::string metadata, ResultCallback<> callback) override;
  void remove(const std::string& room, Tombstone tombstone, ResultCallback<> callback) override;
  void describe(const std::string& room, ResultCallback<std::optional<StoredRoom>> callback) override;

  const ServerRegistration& get_registration() const { return registration_; }

  /// Calls pond.lua, in order with this store's own calls.
  void send(std::string action, std::string room, ScriptArguments arguments, ResultCallback<Reply> callback);

 private:
  struct OpenLog {
    std::string epoch;  // empty until it has been recovered
    LogPosition end;    // including in-flight appends
    std::string client_id{};
  };

  enum class AppendKind { commands, hash_line };
  void write_lines(const std::string& room, AppendKind kind, std::string lines,
                   const ResultCallback<LogPosition>& callback);

  LogSnapshot make_snapshot(const std::string& room, std::uint64_t length, const std::string& creation_epoch);
  OpenLog get_open_log(const std::string& room);

  StorageLimits limits_;
  ServerRegistration registration_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<OpenLog>> logs_;
  std::atomic<std::uint64_t> queued_bytes_ = 0;
  Connection write_connection_;  // every change to a room, in order; nothing slow
  Connection bulk_connection_;
  RedisCheckpoints checkpoints_{registration_, bulk_connection_, limits_.checkpoint_bytes};
  JobScheduler jobs_{2};  // recovery and new rooms
  WorkerPool checkpoint_pool_{1};
  WorkerPool read_ahead_pool_{1};  // one thread, since all reads share one connection
};

/// Parses the result of `describe` in pond.lua. Returns empty if the room has no log.
std::optional<StoredRoom> parse_stored_room(const Reply& description);

}  // namespace pond::redis
