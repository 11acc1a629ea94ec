#include "redis/redis_checkpoints.hpp"

#include <xxhash.h>

#include "base/logging.hpp"

namespace pond::redis {
namespace {

constexpr std::size_t checkpoint_chunk_bytes = 4 << 20;  // Redis does nothing else during a call

}  // namespace

void RedisCheckpoints::write_entry(const std::string& series, const Entry& entry,
                                   const std::string& client_id) {
  if (entry.bytes.size() > budget_bytes_) return;
  const std::string upload_id = std::to_string(++upload_count_);
  const std::string client =
      client_id.empty() ? series : format_hash(XXH64(client_id.data(), client_id.size(), client_hash_seed_));
  try {
    for (std::size_t offset = 0; offset < entry.bytes.size(); offset += checkpoint_chunk_bytes) {
      call_script("stage_checkpoint", series,
                  {upload_id, entry.bytes.substr(offset, checkpoint_chunk_bytes)});
    }
    call_script("commit_checkpoint", series,
                {upload_id, std::to_string(entry.position), client, std::to_string(budget_bytes_)});
  } catch (const RequestError& error) {
    logging::warning("cannot write a checkpoint", {{"cause", error.what()}});
  }
}

std::optional<CheckpointStore::Entry> RedisCheckpoints::read_entry(const std::string& series,
                                                                   std::int64_t after, std::int64_t until) {
  const Reply found = call_script("find_checkpoint", series, {std::to_string(after), std::to_string(until)});
  if (found.is_nil) return std::nullopt;
  const std::string& key = found.items.at(0).text;
  for (Entry entry{found.items.at(1).number, {}};;) {
    const Reply chunk = call_script("read_checkpoint", series, {key, std::to_string(entry.bytes.size())});
    if (chunk.text.empty()) return entry;
    entry.bytes += chunk.text;
  }
}

Reply RedisCheckpoints::call_script(std::string action, const std::string& series,
                                    ScriptArguments arguments) {
  arguments.insert(arguments.begin(), series);
  return connection_.call(
      registration_.make_script_arguments(std::move(action), get_room_name(series), std::move(arguments)));
}

}  // namespace pond::redis
