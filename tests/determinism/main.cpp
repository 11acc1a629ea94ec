// Plays the pinned scene on each SIMD target of this build and processor. `run` builds it in several ways.
#include <cinttypes>
#include <cstdio>

#include <hwy/targets.h>

#include "determinism/pinned.hpp"

namespace {

bool check_target(std::int64_t target) {
  const std::uint64_t hash = pond::testing::compute_pinned_scene_hash();
  const bool matches = hash == pond::testing::pinned_hash;
  std::printf("  %-10s %016" PRIx64 " %s\n", hwy::TargetName(target), hash, matches ? "ok" : "DIFFERS");
  return matches;
}

}  // namespace

int main() {
#ifdef HWY_COMPILE_ONLY_STATIC  // needs only Highway's headers
  return check_target(HWY_STATIC_TARGET) ? 0 : 1;
#else
  bool all_match = true;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    all_match = check_target(target) && all_match;
  }
  return all_match ? 0 : 1;
#endif
}
