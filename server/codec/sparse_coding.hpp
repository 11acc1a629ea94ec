#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "codec/bit_stream.hpp"
#include "codec/predictor.hpp"

/// How frames say where: rising cell indexes, with or without values, and runs of cells.
namespace pond::codec {

/// Codes a rising series of cell indexes. Use a new one for each series.
class IndexGapCoder {
 public:
  void write(BitWriter& out, std::uint32_t index) {
    const std::uint32_t gap = index - next_;
    out.write_bits(gap == 0 ? 0 : 1, 1);
    if (gap != 0) out.write_exp_golomb(gap - 1, gap_order);
    next_ = index + 1;
  }

  std::uint32_t read(BitReader& in, Size size) {
    const std::uint32_t index = next_ + (in.read_bits(1) == 0 ? 0 : in.read_exp_golomb(gap_order) + 1);
    if (index >= size.get_area()) throw FrameError("a cell is outside the rectangle");
    next_ = index + 1;
    return index;
  }

 private:
  static constexpr unsigned gap_order = 9;  // a splash's next row starts about one row's width later

  std::uint32_t next_ = 0;
};

/// No correction is larger, so that a tracked cell can hold it in quarters.
inline constexpr std::int32_t max_correction = max_magnitude / quarters_per_level;

/// They are in order of index.
void write_corrections(BitWriter& out, std::span<const Correction> corrections);
void read_corrections(BitReader& in, Size size, std::vector<Correction>& corrections);

/// Corrections that count fractions of a level.
struct FixedPointCorrections {
  static constexpr unsigned fraction_bits_width = 4;

  void write(BitWriter& out) const;
  void read(BitReader& in, Size size);
  void add_to(Plane& plane, const CodecContext& context) const;

  unsigned fraction_bits = 0;  // binary places
  std::vector<Correction> list;
};

/// A set of cells as runs of consecutive indexes.
class CellRuns {
 public:
  /// Indexes must rise.
  void add(std::uint32_t index);
  void clear() { runs_.clear(); }
  bool empty() const { return runs_.empty(); }
  std::size_t count_cells() const;

  void write(BitWriter& out) const;

  /// Calls `visit(cell)` for each cell that `write` wrote.
  template <class Visit>
  static void read(BitReader& in, const CodecContext& context, Visit visit) {
    std::uint32_t index = 0;
    for (std::uint32_t runs = in.read_exp_golomb(); runs > 0; --runs) {
      index += in.read_exp_golomb(skip_order);
      const std::uint32_t end = index + in.read_exp_golomb(length_order) + 1;
      if (end > context.get_size().get_area()) throw FrameError("a run is outside the rectangle");
      for (; index < end; ++index) visit(context.get_cell(index));
    }
  }

 private:
  static constexpr unsigned skip_order = 6;
  static constexpr unsigned length_order = 2;

  struct Run {
    std::uint32_t start;
    std::uint32_t end;
  };
  std::vector<Run> runs_;
};

/// Reads runs of cells that change between water and island, and changes them.
void read_toggles(BitReader& in, CodecContext& context, Predictor& predictor);

}  // namespace pond::codec
