#include "media/child_process.hpp"

#include "support/catch.hpp"

namespace pond::testing {

TEST_CASE("a child process that neither reads nor exits times out", "[media]") {
  media::ChildProcess child({"sleep", "600"}, std::chrono::milliseconds(20));
  CHECK_THROWS_WITH(child.write(std::vector<std::uint8_t>(4 << 20)), "sleep made no progress for 20 ms");
  CHECK_THROWS_WITH(child.wait(), "sleep made no progress for 20 ms");
}

}  // namespace pond::testing
