#pragma once

#include <map>
#include <set>
#include <string>

#include "storage/room_store.hpp"

namespace pond::testing {

/// An in-memory store that calls back on the test's loop, after `delay`.
class MemoryStore : public RoomStore {
 public:
  explicit MemoryStore(EventLoop& loop) : loop_(loop) {}

  void finish() override {}
  std::vector<StoredRoom> list() override { return {}; }
  std::vector<std::string> list_tombstones() override { return {tombstones.begin(), tombstones.end()}; }
  bool is_deleted(const std::string& room) const override { return tombstones.contains(room); }
  std::uint64_t get_log_bytes() const override { return 0; }
  std::optional<RequestError> get_write_error() const override { return std::nullopt; }

  void open(const std::string& room, JobPtr /*job*/, ResultCallback<RecoveredRoom> callback) override {
    schedule([=, this] {
      if (!logs.contains(room)) return callback(RecoveredRoom{});
      LogPlayer player(LogReader(make_text_source(logs[room]), room), {.verify = true});
      while (!player.is_at_end_of_log()) {
        player.skip_idle_ticks();
        player.run_tick();
      }
      callback(RecoveredRoom{std::make_shared<PondState>(player.get_pond().get_state())});
    });
  }

  void append(const std::string& room, std::string lines, ResultCallback<> callback) override {
    schedule([=, this] {
      if (fails_appends) return callback(RequestError(ErrorCode::not_stored, "injected append failure"));
      logs[room] += lines;
      callback({});
    });
  }

  void append_hash(const std::string& room, Tick tick, HashEntry hash,
                   std::shared_ptr<const PondState> /*state*/, Task /*on_log_lost*/) override {
    append(room, format_log_line({tick, hash}), [](const Result<>& /*stored*/) {});
  }

  void read(const std::string& room, ResultCallback<LogSnapshot> callback) override {
    schedule([=, this] { callback(LogSnapshot{make_text_source(logs[room]), logs[room].size()}); });
  }

  void peek(const std::string& room, ResultCallback<LogSnapshot> callback) override { read(room, callback); }

  void close(const std::string& /*room*/) override {}

  void create(const std::string& room, NewStoredRoom contents, ResultCallback<> callback) override {
    if (contents.metadata) metadata_texts[room] = *contents.metadata;
    append(room, contents.read_chunk(), callback);
  }

  void save_metadata(const std::string& room, std::string metadata, ResultCallback<> callback) override {
    schedule([=, this] {
      metadata_texts[room] = metadata;
      callback({});
    });
  }

  void remove(const std::string& room, Tombstone tombstone, ResultCallback<> callback) override {
    schedule([=, this] {
      logs.erase(room);
      metadata_texts.erase(room);
      if (tombstone == Tombstone::keep) tombstones.insert(room);
      callback({});
    });
  }

  void describe(const std::string& room, ResultCallback<std::optional<StoredRoom>> callback) override {
    schedule([=, this] {
      if (!logs.contains(room)) return callback(std::optional<StoredRoom>());
      const auto metadata =
          metadata_texts.contains(room) ? std::optional(metadata_texts[room]) : std::nullopt;
      callback(std::optional(
          StoredRoom{room, LogReader(make_text_source(logs[room]), room).get_header(), metadata}));
    });
  }

  std::map<std::string, std::string> logs;
  std::map<std::string, std::string> metadata_texts;
  std::set<std::string> tombstones;
  Duration delay{};
  bool fails_appends = false;
  bool calls_back_inline = false;

 private:
  void schedule(Task task) {
    calls_back_inline ? task() : loop_.post_at(loop_.now() + delay, std::move(task));
  }

  EventLoop& loop_;
};

}  // namespace pond::testing
