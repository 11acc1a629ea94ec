#include "stream/simulated_client.hpp"

namespace pond::testing {

SimulatedClient::SimulatedClient(const std::shared_ptr<Feed>& feed, ClientConditions initial_conditions,
                                 ViewerOptions options, OnPicture on_picture)
    : conditions(initial_conditions),
      feed_(*feed),
      loop_(feed->get_loop()),
      on_picture_(std::move(on_picture)),
      acknowledgement_timer_(loop_),
      sender_(feed, *this, options) {}

std::vector<Json> SimulatedClient::get_messages_of_type(std::string_view type) const {
  std::vector<Json> matches;
  std::copy_if(messages.begin(), messages.end(), std::back_inserter(matches),
               [&](const Json& message) { return message["type"] == type; });
  return matches;
}

void SimulatedClient::send_frames(const SharedBytes& first, const SharedBytes& second) {
  if (!can_send_frames()) throw std::logic_error("send_frames was called while can_take_frames is false");
  codec::Bytes message;
  for (const SharedBytes& part : {first, second}) {
    if (part) message.insert(message.end(), part->begin(), part->end());
  }
  byte_count += message.size();
  static std::uint64_t send_count = 0;
  last_send_index = ++send_count;
  int count = 0;
  for (codec::ByteSpan remaining = message; !remaining.empty();) {
    if (codec::parse_next_frame(remaining).kind != codec::FrameKind::motion) ++count;
  }
  const Totals acknowledged = sent_totals_.at(acknowledged_count_);
  max_unacknowledged_bytes =
      std::max(max_unacknowledged_bytes, sent_totals_.back().bytes - acknowledged.bytes);
  sent_totals_.push_back({sent_totals_.back().frames + count, sent_totals_.back().bytes + message.size()});
  max_unacknowledged_frames =
      std::max(max_unacknowledged_frames, sent_totals_.back().frames - acknowledged.frames);

  const std::chrono::duration<double> transmit_duration(static_cast<double>(message.size()) /
                                                        conditions.bytes_per_second);
  link_free_at_ = std::max(link_free_at_, loop_.now()) + std::chrono::floor<Duration>(transmit_duration);
  decoder_free_at_ = std::max(decoder_free_at_, link_free_at_ + conditions.one_way_delay) +
                     count * conditions.frame_decode_time;
  post_at(decoder_free_at_, [this, message] { receive_message(message); });
}

void SimulatedClient::send_text(SharedText text) {
  byte_count += text->size();
  messages.push_back(Json::parse(*text));
}

void SimulatedClient::receive_message(const codec::Bytes& message) {
  const std::size_t deltas_before = delta_count;
  const std::size_t frames_before = get_frame_count();
  for (codec::ByteSpan remaining = message; !remaining.empty();) {
    const codec::Frame frame = codec::parse_next_frame(remaining);
    decoder_.decode(frame);
    if (frame.kind == codec::FrameKind::motion) continue;
    ++(frame.kind == codec::FrameKind::delta ? delta_count
       : frame.kind == codec::FrameKind::key ? key_frame_count
                                             : whole_picture_count);
  }
  ++received_count_;
  arrival_times.push_back(loop_.now());
  if (conditions.has_single_message_buffer) sender_.send_pending_frames();
  on_picture_(decoder_.get_picture());

  if (delta_count == deltas_before || get_frame_count() > frames_before + 1 || message.size() > 16 << 10) {
    return acknowledge();
  }
  if (acknowledgement_timer_.is_set()) return;
  acknowledgement_timer_.set(loop_.now() + std::chrono::milliseconds(333), [this] { acknowledge(); });
}

void SimulatedClient::acknowledge() {
  if (!conditions.sends_acknowledgements) return;
  post_at(loop_.now() + conditions.one_way_delay, [this, count = received_count_] {
    acknowledged_count_ = std::max(acknowledged_count_, count);
    sender_.acknowledge(count);
  });
}

void SimulatedClient::post_at(TimePoint when, Task task) {
  loop_.post_at(when, [alive = std::weak_ptr(lifetime_), task = std::move(task)] {
    if (!alive.expired()) task();
  });
}

}  // namespace pond::testing
