#pragma once

#include "async/event_loop.hpp"
#include "storage/byte_source.hpp"

namespace pond::redis {

/// Decorates `source` so that a `LogReader` rarely blocks: after a read of `LogReader::chunk_bytes`, the next
/// chunk is fetched on `pool`. Each copy of the result holds at most one chunk of its own. A failed prefetch
/// is repeated by the read that needs it, which throws any error. `pool` must outlive every read.
ByteSource add_read_ahead(ByteSource source, Executor& pool);

}  // namespace pond::redis
