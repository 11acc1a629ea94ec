#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace pond {

/// The binary messages that a viewer has not yet acknowledged. Kernels, proxies and browsers all buffer, so
/// only acknowledgements measure its lag.
class SendWindow {
 public:
  // 900 ms, which covers a long round trip plus the acknowledgement interval.
  static constexpr std::size_t max_frames = 54;
  static constexpr std::size_t max_bytes = 1 << 20;

  struct Message {
    std::size_t frame_count = 0;
    std::size_t byte_count = 0;
    bool is_intra = false;  // it holds a key frame or a whole picture
  };

  void add_message(const Message& message) {
    unacknowledged_.push_back(message);
    ++sent_count_;
    frame_count_ += message.frame_count;
    byte_count_ += message.byte_count;
    intra_count_ += message.is_intra ? 1 : 0;
  }

  /// `count` is cumulative, and at most `get_sent_count()`. A count below an earlier one is ignored.
  void acknowledge(std::uint64_t count) {
    auto message = unacknowledged_.begin();
    for (std::uint64_t index = sent_count_ - unacknowledged_.size(); index < count; ++index, ++message) {
      frame_count_ -= message->frame_count;
      byte_count_ -= message->byte_count;
      intra_count_ -= message->is_intra ? 1 : 0;
    }
    unacknowledged_.erase(unacknowledged_.begin(), message);
  }

  /// Whether another frame may follow those sent and those in `planned`.
  bool has_capacity(const Message& planned) const {
    return frame_count_ + planned.frame_count < max_frames && byte_count_ + planned.byte_count < max_bytes;
  }
  bool has_capacity() const { return has_capacity({0, 0, false}); }

  void prefetch() const { __builtin_prefetch(unacknowledged_.data() + unacknowledged_.size()); }

  bool empty() const { return unacknowledged_.empty(); }
  std::uint64_t get_sent_count() const { return sent_count_; }
  std::size_t get_intra_count() const { return intra_count_; }

 private:
  std::vector<Message> unacknowledged_;
  std::uint64_t sent_count_ = 0;
  std::size_t frame_count_ = 0;
  std::size_t byte_count_ = 0;
  std::size_t intra_count_ = 0;
};

}  // namespace pond
