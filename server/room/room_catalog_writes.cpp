// How the catalog changes the store. A write that reports an error may have taken effect, so the room is read
// back before it serves anyone under its old metadata again.
#include "base/exception_boundary.hpp"
#include "base/logging.hpp"
#include "base/random.hpp"
#include "protocol/join_request.hpp"
#include "room/room_catalog.hpp"

namespace pond {
namespace {

constexpr std::size_t max_queued_changes = 16;
constexpr std::size_t max_removals_per_call = 200;
constexpr std::size_t room_id_length = 16;
constexpr Duration min_read_back_delay = std::chrono::milliseconds(100);
constexpr Duration max_read_back_delay = std::chrono::seconds(3);

/// Calls `start(callback)`, and `callback` with the error if that throws.
template <class T, class Start>
void call_store(const Start& start, const ResultCallback<T>& callback) {
  const auto started = Result<>::try_invoke([&] { start(callback); });
  if (!started) callback(started.get_error());
}

}  // namespace

void RoomCatalog::create(const std::string& name, RoomMetadata metadata, InitialLog log,
                         ResultCallback<> callback) {
  check_room_name(name);
  if (const auto error = store_.get_write_error()) throw RequestError(*error);
  metadata.room_id = generate_token(room_id_length);
  const auto shared_metadata = std::make_shared<const RoomMetadata>(std::move(metadata));
  auto read_chunk = [header = format_log_header(log.config, shared_metadata->room_id),
                     read_lines = std::move(log.read_chunk)]() mutable {
    return std::exchange(header, {}) + read_lines();
  };
  const NewStoredRoom contents{format_room_metadata(*shared_metadata), std::move(read_chunk), log.state,
                               log.client_id};

  const std::lock_guard lock(mutex_);
  check_name_is_free(name);
  insert_entry(name, {RoomState::creating, log.config, shared_metadata, loop_.now()});
  const auto start = [this, name, contents](ResultCallback<> stored) {
    store_.create(name, contents, std::move(stored));
  };
  loop_.post([this, write = Write{name, start, shared_metadata, std::move(callback)}] { run_write(write); });
}

void RoomCatalog::change_metadata(const std::string& name, MetadataEdit edit, ResultCallback<> callback) {
  const std::lock_guard lock(mutex_);
  enqueue_change(name, find_entry(name), {std::move(edit), std::nullopt, std::move(callback)});
}

void RoomCatalog::remove(const std::string& name, MetadataEdit check, ResultCallback<> callback) {
  const Tombstone tombstone = name == main_room_name ? Tombstone::none : Tombstone::keep;
  const std::lock_guard lock(mutex_);
  enqueue_change(name, find_entry(name), {std::move(check), tombstone, std::move(callback)});
}

void RoomCatalog::record_key_use(const std::string& name, const std::string& key_hash) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  if (!entry.metadata || !entry.metadata->key_rotation || entry.queued_changes.size() == max_queued_changes) {
    return;
  }
  if (RoomMetadata copy = *entry.metadata; !finish_key_rotation(copy, key_hash)) return;
  // If this write fails, the key's next use repeats it.
  const auto edit = [key_hash](RoomMetadata& metadata) { finish_key_rotation(metadata, key_hash); };
  enqueue_change(name, entry, {edit, std::nullopt, [](const Result<>& /*stored*/) {}});
}

void RoomCatalog::remove_expired(Duration retention,
                                 const std::function<bool(const std::string&)>& is_in_use) {
  const std::lock_guard lock(mutex_);
  std::size_t removal_count = 0;
  for (const auto& [last_used, name_view] : names_by_last_use_) {
    if (loop_.now() - last_used < retention || removal_count == max_removals_per_call) return;
    const std::string name(name_view);
    Entry& entry = entries_.at(name);
    if (entry.state == RoomState::deleting) ++removal_count;  // bounds the store's queue too
    if (entry.state != RoomState::stored || entry.is_unregistered || is_in_use(name)) continue;
    ++removal_count;
    logging::info("a room has exceeded the retention time", {{"room", name}});
    const bool is_name_reusable = name == main_room_name || (entry.metadata && !entry.metadata->key_hashes);
    enqueue_change(
        name, entry,
        {nullptr, is_name_reusable ? Tombstone::none : Tombstone::keep, [](const Result<>& /*removed*/) {}});
  }
}

void RoomCatalog::enqueue_change(const std::string& name, Entry& entry, Change change) {
  if (entry.queued_changes.size() == max_queued_changes) {
    throw RequestError(ErrorCode::rate_limited, "at most " + std::to_string(max_queued_changes) +
                                                    " changes to a room may wait for the store");
  }
  // Checked now too, so that only those who may change the room can fill its queue.
  if (change.edit && is_writing(entry.state) && entry.metadata) {
    RoomMetadata copy = *entry.metadata;
    change.edit(copy);
  }
  entry.queued_changes.push_back(std::move(change));
  start_queued_change(name, entry);
}

// `callback` is always moved out: destroying it here could release a room reference, which takes this lock.
void RoomCatalog::start_queued_change(const std::string& name, Entry& entry) {
  while (!is_writing(entry.state) && !entry.queued_changes.empty()) {
    Change change = std::move(entry.queued_changes.front());
    entry.queued_changes.erase(entry.queued_changes.begin());
    const auto started = Result<>::try_invoke([&] { start_change(name, entry, change); });
    if (!started) post_error(std::move(change.callback), started.get_error());
  }
}

void RoomCatalog::start_change(const std::string& name, Entry& entry, Change& change) {
  if (entry.is_unregistered) throw make_room_moving_error();
  std::shared_ptr<RoomMetadata> proposed;
  if (change.edit) {
    check_open(name, entry);
    // An owner may delete a room with a damaged log.
    if (!entry.metadata || !change.removal) entry.config.get_or_throw();
    proposed = std::make_shared<RoomMetadata>(*entry.metadata);
    change.edit(*proposed);
  }

  if (change.removal) {
    logging::info("deleting a room", {{"room", name}});
    set_state(entry, RoomState::deleting);
    const auto start = [this, name, tombstone = *change.removal](ResultCallback<> removed) {
      store_.remove(name, tombstone, std::move(removed));
    };
    // Clients are disconnected only after the removal, so that they reconnect if it fails.
    auto on_stopped = [this, name, start,
                       callback = std::move(change.callback)](const Observer::Disconnect& disconnect) {
      run_write({name, start, nullptr, [name, callback, disconnect](const Result<>& removed) {
                   disconnect(removed
                                  ? make_room_deleted_error(name)
                                  : RequestError(ErrorCode::unconfirmed, "the room was closed; try again"));
                   callback(removed);
                 }});
    };
    return loop_.post(
        [this, name, on_stopped = std::move(on_stopped)] { observer_.stop_room(name, on_stopped); });
  }

  const auto start = [this, name, text = format_room_metadata(*proposed)](ResultCallback<> saved) {
    store_.save_metadata(name, text, std::move(saved));
  };
  // Members are notified of each distinct pointer, so interim metadata that equals other metadata shares it.
  SharedMetadata interim =
      std::make_shared<const RoomMetadata>(make_interim_metadata(*entry.metadata, *proposed));
  for (const SharedMetadata& other : {SharedMetadata(proposed), entry.metadata}) {
    if (format_room_metadata(*other) == format_room_metadata(*interim)) interim = other;
  }
  entry.metadata = interim;
  set_state(entry, RoomState::updating);
  loop_.post([this, write = Write{name, start, proposed, std::move(change.callback)}] {
    observer_.on_room_changed(write.name);
    run_write(write);
  });
}

void RoomCatalog::run_write(const Write& write) {
  call_store<std::monostate>(write.start, [this, write](const Result<>& result) {
    if (result) return finish_write(write, result, std::nullopt);
    // A create found a log that is not in the catalog. Its metadata may be missing, so it is not registered.
    if (result.get_error().get_code() == ErrorCode::conflict) return finish_write(write, result, ReadBack());
    read_back(write.name,
              [this, write, result](const ReadBack& stored) { finish_write(write, result, stored); });
  });
}

void RoomCatalog::finish_write(const Write& write, const Result<>& result,
                               const std::optional<ReadBack>& stored) {
  const std::string& name = write.name;
  Result<> response = result;
  {
    const std::lock_guard lock(mutex_);
    Entry& entry = entries_.at(name);
    if (stored) {
      const std::optional<StoredRoom> room = *stored ? **stored : std::nullopt;
      const bool has_taken_effect =
          write.metadata ? room && room->metadata == format_room_metadata(*write.metadata) : *stored && !room;
      // Any other error is reported, because the write may not be durable. A create is the exception: an
      // error would lose the new room's key.
      const bool may_succeed =
          result.get_error().get_code() == ErrorCode::unconfirmed || entry.state == RoomState::creating;
      if (has_taken_effect && may_succeed) response = {};
      apply_read_back(name, *stored, {});
    } else if (write.metadata) {
      entry.metadata = write.metadata;
      set_state(entry, RoomState::stored);
      start_queued_change(name, entry);
    } else {
      erase_entry(name, make_room_deleted_error(name));
    }
  }
  run_guarded([&] {
    observer_.on_room_changed(name);
    write.callback(response);
  });
  --pending_write_count_;
  observer_.on_write_finished();
}

void RoomCatalog::read_back(const std::string& name,
                            const ResultCallback<std::optional<StoredRoom>>& callback) {
  call_store([&](auto described) { store_.describe(name, std::move(described)); }, callback);
}

/// `retry_delay` is the delay before this read, or 0 if it was the first.
void RoomCatalog::apply_read_back(const std::string& name, const ReadBack& stored, Duration retry_delay) {
  if (stored && !*stored) return erase_entry(name, make_room_not_found_error(name));
  Entry& entry = entries_.at(name);
  const Result<LogHeader> header = stored ? (*stored)->header : stored.get_error();
  if (stored && (header || !is_temporary(header.get_error().get_code()))) {
    apply_stored(entry, **stored);
  } else {
    if (retry_delay == Duration::zero()) {
      logging::error("a room is closed until it can be read",
                     {{"room", name}, {"cause", header.get_error().what()}});
    }
    set_state(entry, RoomState::uncertain);
    entry.read_back_id = ++last_read_back_id_;
    const Duration delay = std::clamp(2 * retry_delay, min_read_back_delay, max_read_back_delay);
    loop_.post([this, name, delay, id = entry.read_back_id] {
      loop_.post_at(loop_.now() + delay, [=, this] { retry_read_back(name, id, delay); });
    });
  }
  start_queued_change(name, entry);
}

void RoomCatalog::retry_read_back(const std::string& name, std::uint64_t id, Duration delay) {
  read_back(name, [=, this](const ReadBack& stored) {
    {
      const std::lock_guard lock(mutex_);
      const auto found = entries_.find(name);
      if (found == entries_.end() || found->second.state != RoomState::uncertain ||
          found->second.read_back_id != id)
        return;
      apply_read_back(name, stored, delay);
    }
    observer_.on_room_changed(name);
  });
}

void RoomCatalog::post_error(ResultCallback<> callback, const RequestError& error) {
  loop_.post([callback = std::move(callback), error] { callback(error); });
}

}  // namespace pond
