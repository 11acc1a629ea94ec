#include "redis/read_ahead.hpp"

#include <atomic>
#include <mutex>

#include "base/result.hpp"
#include "storage/log_reader.hpp"

namespace pond::redis {
namespace {

struct PrefetchedChunk {
  PrefetchedChunk(ByteSource log, std::uint64_t start) : source(std::move(log)), offset(start) {}

  /// The first caller reads and a second one waits, so a reader never depends on a busy or joined pool.
  const Result<std::string>& fetch_once() {
    std::call_once(is_fetched, [this] {
      bytes = Result<std::string>::try_invoke(
          [this] { return read_bytes_at(source, offset, LogReader::chunk_bytes); });
      has_failed = !bytes;
    });
    return bytes;
  }

  ByteSource source;
  std::uint64_t offset;
  std::once_flag is_fetched;
  Result<std::string> bytes;
  std::atomic<bool> has_failed = false;
};

class ReadAheadSource {
 public:
  ReadAheadSource(ByteSource source, Executor& pool) : source_(std::move(source)), pool_(pool) {}
  ReadAheadSource(const ReadAheadSource& other) : source_(other.source_), pool_(other.pool_) {}

  std::size_t operator()(std::uint64_t offset, std::span<char> buffer) {
    const auto chunk = exchange_chunk(nullptr);
    const std::size_t count = chunk && chunk->offset == offset && !chunk->has_failed
                                  ? chunk->fetch_once().get_or_throw().copy(buffer.data(), buffer.size())
                                  : source_(offset, buffer);
    // Other sizes are point lookups and bulk copies, which do not run on an event loop.
    if (count > 0 && buffer.size() == LogReader::chunk_bytes) {
      const auto next = std::make_shared<PrefetchedChunk>(source_, offset + count);
      exchange_chunk(next);
      post_to(pool_, std::weak_ptr(next), [](PrefetchedChunk& pending) { pending.fetch_once(); });
    }
    return count;
  }

 private:
  std::shared_ptr<PrefetchedChunk> exchange_chunk(std::shared_ptr<PrefetchedChunk> chunk) {
    const std::lock_guard lock(mutex_);
    return std::exchange(next_chunk_, std::move(chunk));
  }

  ByteSource source_;
  Executor& pool_;
  std::mutex mutex_;
  std::shared_ptr<PrefetchedChunk> next_chunk_;
};

}  // namespace

ByteSource add_read_ahead(ByteSource source, Executor& pool) {
  return ReadAheadSource(std::move(source), pool);
}

}  // namespace pond::redis
