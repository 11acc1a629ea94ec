#include "redis/read_ahead.hpp"

#include <future>

#include "async/worker_pool.hpp"
#include "storage/log_reader.hpp"
#include "support/catch.hpp"
#include "support/manual_event_loop.hpp"

namespace pond::testing {
namespace {

struct ReadAheadFixture {
  static constexpr std::size_t chunk_bytes = LogReader::chunk_bytes;

  static std::string make_text() {
    std::string numbers;
    for (int number = 0; numbers.size() < 7 * chunk_bytes / 2; ++number) numbers += std::to_string(number);
    return numbers;
  }

  bool reads_correctly(const ByteSource& source, std::size_t index) const {
    return read_bytes_at(source, index * chunk_bytes, chunk_bytes) ==
           text.substr(index * chunk_bytes, chunk_bytes);
  }

  std::string text = make_text();
  int read_count = 0;
  bool is_failing = false;
  ManualEventLoop pool;
  ByteSource log = redis::add_read_ahead(
      [this](std::uint64_t offset, std::span<char> buffer) {
        ++read_count;
        if (is_failing) throw RequestError(ErrorCode::not_stored, "injected error");
        return text.copy(buffer.data(), buffer.size(), offset);
      },
      pool);
};

}  // namespace

TEST_CASE_METHOD(ReadAheadFixture, "each sequential reader blocks only in its first read", "[redis]") {
  const ByteSource other = log;
  CHECK((reads_correctly(log, 0) && reads_correctly(other, 1)));
  for (std::size_t index = 1; index < 3; ++index) {
    pool.advance();
    read_count = 0;
    CHECK((reads_correctly(log, index) && reads_correctly(other, index + 1)));
    CHECK(read_count == 0);
  }
}

TEST_CASE_METHOD(ReadAheadFixture, "reads and seeks complete although the pool never runs", "[redis]") {
  for (const std::size_t index : {0, 1, 3, 0}) CHECK(reads_correctly(log, index));
  CHECK(read_count == 4);
  log = nullptr;
  pool.advance();
  CHECK(read_count == 4);
}

TEST_CASE_METHOD(ReadAheadFixture, "a failed prefetch is repeated by the read that needs it", "[redis]") {
  CHECK(reads_correctly(log, 0));
  is_failing = true;
  pool.advance();
  is_failing = false;
  CHECK(reads_correctly(log, 1));
  is_failing = true;
  if (GENERATE(true, false)) pool.advance();
  CHECK_THROWS_WITH(reads_correctly(log, 2), "injected error");
}

TEST_CASE_METHOD(ReadAheadFixture, "two threads can read through one read-ahead source", "[redis]") {
  WorkerPool threads(1);
  const ByteSource shared = redis::add_read_ahead(make_text_source(text), threads);
  const auto count_mismatches = [&] {
    int count = 0;
    for (std::size_t index = 0; index < 400; ++index) count += reads_correctly(shared, index % 4) ? 0 : 1;
    return count;
  };
  auto other = std::async(std::launch::async, count_mismatches);
  CHECK(count_mismatches() == 0);
  CHECK(other.get() == 0);
}

}  // namespace pond::testing
