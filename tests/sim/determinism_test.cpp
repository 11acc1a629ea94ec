#include <hwy/targets.h>
#include <xxhash.h>

#include "codec/encoder.hpp"
#include "determinism/pinned.hpp"
#include "scenes/scene.hpp"
#include "support/catch.hpp"

namespace pond::testing {
namespace {

/// Restricts the kernels to one SIMD target for its lifetime.
class ScopedSimdTarget {
 public:
  explicit ScopedSimdTarget(std::int64_t target) { hwy::SetSupportedTargetsForTest(target); }
  ~ScopedSimdTarget() { hwy::SetSupportedTargetsForTest(0); }
};

/// Returns hashes of the state, the picture and the delta of every tick.
std::vector<std::uint64_t> compute_tick_hashes(const Scene& scene) {
  const Rect all = Rect::from_size(scene.config.size);
  Pond pond(scene.config);
  codec::Encoder encoder(pond, all);
  Picture picture;
  std::vector<std::uint64_t> hashes;
  for (const auto& commands : scene.ticks) {
    const codec::Bytes frame =
        encoder.encode_tick(pond, pond.run_tick(commands)).delta.value_or(codec::Bytes());
    shade_picture(pond, all, picture);
    hashes.insert(hashes.end(),
                  {compute_hash(pond.get_state()), XXH3_64bits(picture.shade.data(), picture.shade.size()),
                   XXH3_64bits(frame.data(), frame.size())});
  }
  return hashes;
}

TEST_CASE("the pinned scene has the pinned hash on every SIMD target", "[sim]") {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    INFO(hwy::TargetName(target));
    const ScopedSimdTarget scoped_target(target);
    CHECK(compute_pinned_scene_hash() == pinned_hash);
  }
}

TEST_CASE("every SIMD target gives the same water, pictures and frames at any width", "[sim]") {
  for (const int width : {16, 17, 19, 29, 30, 31, 32, 33, 47, 63, 101}) {
    const Scene scene = make_random_scene({width, 23}, static_cast<std::uint64_t>(width), 300);
    const std::vector<std::uint64_t> expected = compute_tick_hashes(scene);
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
      INFO(hwy::TargetName(target) << ", width " << width);
      const ScopedSimdTarget scoped_target(target);
      CHECK((compute_tick_hashes(scene) == expected));
    }
  }
}

TEST_CASE("a pond restored from its state continues bit-identically", "[sim]") {
  const Scene scene = make_random_scene({50, 33}, 4, 400);
  Pond restored(scene.config);
  for (const auto& commands : scene.ticks) {
    restored = Pond(restored.get_state());
    restored.run_tick(commands);
  }
  CHECK(compute_hash(restored.get_state()) == compute_hash(run_scene(scene).get_state()));
}

TEST_CASE("the state hash covers the bytes that proto/water.md lists", "[sim]") {
  PondState state(PondConfig{{17, 16}, Look::retro, 99});
  state.next_tick = 12345;
  state.settings = {Look::retro, 0.95, true, false, 7.5, 0.25};
  state.rain.drop_accumulator = 22.5;
  state.current.at(3, 2) = 1.5F;
  state.previous.at(15, 14) = -8;
  state.terrain.at(5, 6) = CellType::island;

  std::string bytes;
  const auto add = [&](auto... values) {
    (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  };
  using Uint64 = std::uint64_t;
  add(Uint64{17}, Uint64{16}, Uint64{2}, 0.95, Uint64{1}, Uint64{0}, 7.5, 0.25, Uint64{99}, 22.5);
  for (int i = 0; i < 17 * 16; ++i) add(i == 2 * 17 + 3 ? 1.5F : 0.0F);
  for (int i = 0; i < 17 * 16; ++i) add(i == 14 * 17 + 15 ? -8.0F : 0.0F);
  for (int i = 0; i < 17 * 16; ++i) {
    const bool is_border = i < 17 || i >= 15 * 17 || i % 17 == 0 || i % 17 == 16;
    add(is_border ? '\2' : i == 6 * 17 + 5 ? '\1' : '\0');
  }
  CHECK(compute_hash(state) == XXH3_64bits(bytes.data(), bytes.size()));
}

}  // namespace
}  // namespace pond::testing
