#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>

namespace pond::codec {

using Bytes = std::vector<std::uint8_t>;
using ByteSpan = std::span<const std::uint8_t>;

/// A frame is invalid, or out of sequence.
class FrameError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The maximum number of value bits in a code, so that one 64-bit load reads any code.
inline constexpr unsigned max_code_width = 27;

/// After this many leading zeros, a Rice code escapes to an Exp-Golomb code whose order is higher by
/// `escape_order`.
inline constexpr unsigned rice_escape = 12;
inline constexpr unsigned escape_order = 3;

/// The limit of corrections and key frame samples, which keeps integer arithmetic within 32 bits.
inline constexpr std::int32_t max_magnitude = 1 << 24;

/// Not inlined, so that formatting stays out of the decoding loops.
[[noreturn, gnu::noinline]] inline void throw_range_error(const char* name, std::int64_t value,
                                                          std::int64_t min, std::int64_t max) {
  throw FrameError(fmt::format("{} is {}, expected {} to {}", name, value, min, max));
}

/// Throws a `FrameError` about `name` unless `value` is from `min` to `max`, inclusive.
inline void check_range(const char* name, std::int64_t value, std::int64_t min, std::int64_t max) {
  if (value < min || value > max) [[unlikely]]
    throw_range_error(name, value, min, max);
}

/// Returns `value` after checking that it is within +/-`limit`.
inline std::int32_t check_magnitude(const char* name, std::int32_t value,
                                    std::int32_t limit = max_magnitude) {
  check_range(name, value, -limit, limit);
  return value;
}

/// Returns the Rice parameter or Exp-Golomb order for values near `typical`: floor(log2).
constexpr unsigned compute_code_order(std::uint32_t typical) {
  return static_cast<unsigned>(std::bit_width(typical | 1U) - 1);
}

/// 0, -1, 1, -2, ... become 0, 1, 2, 3, ...
constexpr std::uint32_t encode_zigzag(std::int32_t value) {
  return (static_cast<std::uint32_t>(value) << 1U) ^ static_cast<std::uint32_t>(value >> 31);
}

constexpr std::int32_t decode_zigzag(std::uint32_t code) {
  return static_cast<std::int32_t>(code >> 1U) ^ -static_cast<std::int32_t>(code & 1U);
}

/// Appends bits, least significant first. Its memory is reused from frame to frame.
class BitWriter {
 public:
  void clear() {
    words_.clear();
    pending_ = pending_count_ = 0;
  }

  /// `count` is below 64, and `value` fits in it.
  void write_bits(std::uint64_t value, unsigned count) {
    pending_ |= value << pending_count_;
    pending_count_ += count;
    if (pending_count_ < 64) return;
    words_.push_back(std::uint64_t{pending_});
    pending_count_ -= 64;
    pending_ = value >> (count - pending_count_);
  }

  /// Writes a Rice code. Outliers escape to an Exp-Golomb code.
  void write_rice(std::uint32_t value, unsigned rice_parameter) {
    const std::uint32_t zeros = value >> rice_parameter;
    if (zeros >= rice_escape) [[unlikely]] {
      write_bits(0, rice_escape);
      return write_exp_golomb(value, rice_parameter + escape_order);
    }
    const std::uint64_t low = value - (zeros << rice_parameter);
    write_bits((2 * low + 1) << zeros, zeros + 1 + rice_parameter);
  }

  /// Writes an Exp-Golomb code, which is most efficient for values near `2^golomb_order`.
  void write_exp_golomb(std::uint32_t value, unsigned golomb_order = 0) {
    const std::uint64_t shifted = value + (std::uint64_t{1} << golomb_order);
    const auto width = static_cast<unsigned>(std::bit_width(shifted) - 1);
    const unsigned zeros = width - golomb_order;
    write_bits((((shifted ^ (std::uint64_t{1} << width)) << 1U) | 1U) << zeros, zeros + 1 + width);
  }

  /// Writes 7 bits per byte, with the top bit set on every byte except the last.
  void write_varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7U) write_bits((value & 0x7FU) | 0x80U, 8);
    write_bits(value, 8);
  }

  void append(const BitWriter& other) {
    for (const std::uint64_t word : other.words_) {
      write_bits(word & 0xFFFFFFFFU, 32);
      write_bits(word >> 32U, 32);
    }
    write_bits(other.pending_, static_cast<unsigned>(other.pending_count_));
  }

  /// Pads the last byte with zeros. Only `clear` may follow, and the bytes are valid until then.
  ByteSpan finish() {
    const std::size_t size = sizeof pending_ * words_.size() + (pending_count_ + 7) / 8;
    words_.push_back(pending_);
    return {reinterpret_cast<const std::uint8_t*>(words_.data()), size};
  }

 private:
  std::vector<std::uint64_t> words_;
  std::uint64_t pending_ = 0;
  std::uint64_t pending_count_ = 0;  // bits, fewer than 64
};

/// Reads what `BitWriter` wrote. Throws `FrameError` on a read past the end.
class BitReader {
 public:
  explicit BitReader(ByteSpan bytes) : bytes_(bytes) {}

  /// `count` is at most 32.
  std::uint32_t read_bits(unsigned count) {
    const std::uint64_t word = peek();
    skip(count);
    return static_cast<std::uint32_t>(word & ((std::uint64_t{1} << count) - 1));
  }

  std::uint32_t read_exp_golomb(unsigned golomb_order = 0) {
    const std::uint64_t word = peek();
    const auto zeros = static_cast<unsigned>(std::countr_zero(word));
    const unsigned width = zeros + golomb_order;
    check_range("Exp-Golomb code width", width, 0, max_code_width);
    skip(zeros + 1 + width);
    const std::uint32_t top = 1U << width;
    return top + (static_cast<std::uint32_t>(word >> (zeros + 1)) & (top - 1)) - (1U << golomb_order);
  }

  /// `rice_parameter` is at most `max_code_width - escape_order`.
  std::uint32_t read_rice(unsigned rice_parameter) {
    const std::uint64_t word = peek();
    const auto zeros = static_cast<unsigned>(std::countr_zero(word));
    if (zeros >= rice_escape) [[unlikely]] {
      skip(rice_escape);
      return read_exp_golomb(rice_parameter + escape_order);
    }
    skip(zeros + 1 + rice_parameter);
    return (zeros << rice_parameter) +
           (static_cast<std::uint32_t>(word >> (zeros + 1)) & ((1U << rice_parameter) - 1));
  }

  /// Up to 49 bits.
  std::uint64_t read_varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 49; shift += 7) {
      const std::uint64_t byte = read_bits(8);
      value |= (byte & 0x7FU) << shift;
      if (byte < 0x80) return value;
    }
    throw FrameError("varint is longer than 7 bytes");
  }

  /// Returns the bytes from which no bit has been read.
  ByteSpan get_remaining_bytes() const { return bytes_.subspan((position_ + 7) / 8); }

  void expect_end() const { check_range("trailing byte count", std::ssize(get_remaining_bytes()), 0, 0); }

 private:
  /// Returns at least the next 57 bits, zero-filled past the end.
  std::uint64_t peek() const {
    const std::size_t offset = position_ / 8;
    std::uint64_t word = 0;
    if (offset + sizeof word <= bytes_.size()) {
      std::memcpy(&word, &bytes_[offset], sizeof word);
    } else if (offset < bytes_.size()) {
      std::memcpy(&word, &bytes_[offset], bytes_.size() - offset);
    }
    return word >> (position_ % 8);
  }

  void skip(std::size_t count) {
    if (position_ + count > 8 * bytes_.size()) throw FrameError("frame is truncated");
    position_ += count;
  }

  ByteSpan bytes_;
  std::size_t position_ = 0;  // bits
};

}  // namespace pond::codec
