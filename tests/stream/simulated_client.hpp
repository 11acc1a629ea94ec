#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "codec/decoder.hpp"
#include "protocol/json.hpp"
#include "stream/frame_sender.hpp"

namespace pond::testing {

/// The network and device limits of a simulated client. The defaults impose none.
struct ClientConditions {
  Duration one_way_delay{};
  double bytes_per_second = 1e12;
  Duration frame_decode_time{};
  bool sends_acknowledgements = true;
  bool has_single_message_buffer = false;  // otherwise the network buffers are unbounded
};

/// A `FrameSender`, a simulated network and a client that decodes and acknowledges as the page does.
class SimulatedClient final : FrameSink {
 public:
  using OnPicture = std::function<void(const Picture&)>;

  SimulatedClient(const std::shared_ptr<Feed>& feed, ClientConditions initial_conditions,
                  ViewerOptions options, OnPicture on_picture);

  /// Suspends decoding for `duration`.
  void stall_decoder(Duration duration) {
    decoder_free_at_ = std::max(decoder_free_at_, loop_.now() + duration);
  }

  FrameSender& get_sender() { return sender_; }
  const Feed& get_feed() const { return feed_; }
  const Picture& get_picture() { return decoder_.get_picture(); }
  std::size_t get_frame_count() const { return delta_count + key_frame_count + whole_picture_count; }
  std::vector<Json> get_messages_of_type(std::string_view type) const;

  ClientConditions conditions;
  std::size_t delta_count = 0;
  std::size_t key_frame_count = 0;
  std::size_t whole_picture_count = 0;
  std::size_t byte_count = 0;  // of frames and text
  std::size_t max_unacknowledged_frames = 0;
  std::size_t max_unacknowledged_bytes = 0;
  std::uint64_t last_send_index = 0;  // increases with every binary message to any client
  std::vector<TimePoint> arrival_times;
  std::vector<Json> messages;
  std::optional<RequestError> disconnect_error;

 private:
  bool can_send_frames() const override {
    return !conditions.has_single_message_buffer || received_count_ + 1 == sent_totals_.size();
  }
  void send_frames(const SharedBytes& first, const SharedBytes& second) override;
  void send_text(SharedText text) override;
  void disconnect(const RequestError& error) override { disconnect_error = error; }

  void receive_message(const codec::Bytes& message);
  void acknowledge();
  void post_at(TimePoint when, Task task);

  struct Totals {
    std::size_t frames = 0;
    std::size_t bytes = 0;
  };

  const Feed& feed_;
  EventLoop& loop_;
  OnPicture on_picture_;
  codec::Decoder decoder_;
  TimePoint link_free_at_;
  TimePoint decoder_free_at_;
  std::uint64_t received_count_ = 0;
  std::vector<Totals> sent_totals_{1};    // before each binary message, and after the last
  std::uint64_t acknowledged_count_ = 0;  // as received by the server
  Timer acknowledgement_timer_;
  std::shared_ptr<int> lifetime_ = std::make_shared<int>();
  FrameSender sender_;
};

}  // namespace pond::testing
