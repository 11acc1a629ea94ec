#include "codec/sparse_coding.hpp"

namespace pond::codec {
namespace {

unsigned order_after(std::uint32_t code) {
  return order_for(code | 2U);
}

}  // namespace

void write_corrections(BitWriter& out, std::span<const Correction> corrections) {
  out.write_exp_golomb(static_cast<std::uint32_t>(corrections.size()));
  IndexGapCoder positions;
  std::uint32_t last_code = 0;
  for (const auto& [index, amount] : corrections) {
    positions.write(out, index);
    const std::uint32_t code = encode_zigzag(amount) - 1;
    out.write_exp_golomb(code, order_after(last_code));
    last_code = code;
  }
}

void read_corrections(BitReader& in, Size size, std::vector<Correction>& corrections) {
  corrections.clear();
  IndexGapCoder positions;
  for (std::uint32_t count = in.read_exp_golomb(), code = 0; count > 0; --count) {
    const std::uint32_t index = positions.read(in, size);
    code = in.read_exp_golomb(order_after(code));
    corrections.push_back({index, bounded(decode_zigzag(code + 1), max_correction)});
  }
}

void FixedPointCorrections::write(BitWriter& out) const {
  out.write_bits(fraction_bits, fraction_bits_width);
  write_corrections(out, list);
}

void FixedPointCorrections::read(BitReader& in, Size size) {
  fraction_bits = in.read_bits(fraction_bits_width);
  read_corrections(in, size, list);
}

void FixedPointCorrections::add_to(Plane& plane, const CodecContext& context) const {
  const float unit = 1 / static_cast<float>(1U << fraction_bits);
  for (const auto& [index, amount] : list) {
    const Point cell = context.get_cell(index);
    plane.at(cell.x, cell.y) += static_cast<float>(amount) * unit;
  }
}

void CellRuns::add(std::uint32_t index) {
  if (runs_.empty() || runs_.back().end != index) runs_.push_back({index, index});
  ++runs_.back().end;
}

std::size_t CellRuns::count_cells() const {
  std::size_t cells = 0;
  for (const Run& run : runs_) cells += run.end - run.start;
  return cells;
}

void CellRuns::write(BitWriter& out) const {
  out.write_exp_golomb(static_cast<std::uint32_t>(runs_.size()));
  std::uint32_t next = 0;
  for (const Run& run : runs_) {
    out.write_exp_golomb(run.start - next, skip_order);
    out.write_exp_golomb(run.end - run.start - 1, length_order);
    next = run.end;
  }
}

void read_toggles(BitReader& in, CodecContext& context, Predictor& predictor) {
  CellRuns::read(in, context, [&](Point cell) {
    if (!context.toggle_island(cell)) throw FrameError("an island is on the outer ring");
    predictor.clear(cell);
  });
}

}  // namespace pond::codec
