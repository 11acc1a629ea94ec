// Exports the server's kernels to JavaScript. `./run kernels` compiles this file to kernels-wasm.js.
#include "sim/kernels.cpp"  // NOLINT(bugprone-suspicious-include)

using namespace pond;

#define EXPORTED(name) extern "C" __attribute__((export_name(#name))) void name

// The gain is passed as its bits, because JavaScript would allocate a float argument on the heap.
EXPORTED(step)
(const float* current, float* previous, const CellType* cells, int stride, int width, int row_count,
 int gain_bits) {
  kernels::step_rows({current, previous, cells, stride, width, std::bit_cast<float>(gain_bits)}, row_count);
}

EXPORTED(shade)
(const float* plane, int stride, std::size_t width, int row_count, std::uint8_t rest, std::uint8_t* bytes) {
  for (int y = 0; y < row_count; ++y) {
    kernels::shade_to_bytes(plane + y * stride, rest, {bytes + y * width, width});
  }
}

EXPORTED(addWeighted)(const std::int32_t* values, std::int32_t weight, int width, std::int32_t* sums) {
  kernels::add_weighted(values, weight, width, sums);
}
