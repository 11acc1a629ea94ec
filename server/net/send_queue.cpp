#include "net/send_queue.hpp"

#include <boost/asio/post.hpp>

namespace pond::net {
namespace {

using boost::asio::const_buffer;

// RFC 6455, section 5.2.
constexpr std::uint8_t final_frame = 0x80;
constexpr std::uint8_t text_opcode = 1;
constexpr std::uint8_t binary_opcode = 2;
constexpr std::uint8_t two_length_bytes = 126;
constexpr std::uint8_t eight_length_bytes = 127;

constexpr std::size_t max_coalesced_bytes = 2048;  // up to this size, a copy is cheaper than a gather write

const_buffer to_buffer(const SharedBytes& bytes) {
  return bytes ? boost::asio::buffer(*bytes) : const_buffer();
}

}  // namespace

SendQueue::SendQueue(TcpSocket socket) : socket_(std::move(socket)) {
  socket_.non_blocking(true, error_);
}

SendQueue::PendingFrame SendQueue::make_frame(std::uint8_t opcode, const_buffer first, const_buffer second) {
  const std::size_t length = first.size() + second.size();
  const int length_bytes = length < two_length_bytes ? 0 : length <= 0xFFFF ? 2 : 8;
  PendingFrame frame{.payload = {first, second}};
  const auto append_byte = [&](std::size_t byte) {
    frame.header.at(frame.header_size++) = static_cast<std::uint8_t>(byte);
  };
  append_byte(final_frame | opcode);
  append_byte(length_bytes == 0 ? length : length_bytes == 2 ? two_length_bytes : eight_length_bytes);
  for (int byte = length_bytes - 1; byte >= 0; --byte) append_byte(length >> (8 * byte));
  return frame;
}

template <class... Owners>
std::size_t SendQueue::send_frame(PendingFrame frame, const Owners&... owners) {
  const std::size_t payload_bytes = frame.get_size() - frame.header_size;
  if (pending_frames_.empty() && try_send(frame)) return payload_bytes;
  if (pending_frames_.empty()) wait_until_writable();
  frame.owners = {owners...};
  queued_bytes_ += sizeof frame + frame.get_size();
  pending_frames_.push_back(std::move(frame));
  return payload_bytes;
}

std::size_t SendQueue::send_text(const SharedText& text) {
  return send_frame(make_frame(text_opcode, boost::asio::buffer(*text), {}), text);
}

std::size_t SendQueue::send_binary(const SharedBytes& first, const SharedBytes& second) {
  return send_frame(make_frame(binary_opcode, to_buffer(first), to_buffer(second)), first, second);
}

void SendQueue::send_raw(std::string bytes) {
  const SharedText owner = make_shared_text(std::move(bytes));
  send_frame({.payload = {boost::asio::buffer(*owner), {}}}, owner);
}

void SendQueue::call_when_empty(Task task) {
  if (pending_frames_.empty()) return boost::asio::post(socket_.get_executor(), std::move(task));
  empty_callbacks_.push_back(std::move(task));
}

bool SendQueue::try_send(PendingFrame& frame) {
  if (error_) return true;
  std::array parts = {const_buffer(frame.header.data(), frame.header_size), frame.payload[0],
                      frame.payload[1]};
  std::size_t skip_bytes = frame.sent_bytes;
  for (const_buffer& part : parts) {
    const std::size_t skipped = std::min(skip_bytes, part.size());
    part += skipped;
    skip_bytes -= skipped;
  }
  boost::system::error_code error;
  if (std::array<char, max_coalesced_bytes> coalesced; frame.get_size() <= coalesced.size()) {
    const std::size_t size = boost::asio::buffer_copy(boost::asio::buffer(coalesced), parts);
    frame.sent_bytes += socket_.write_some(boost::asio::buffer(coalesced, size), error);
  } else {
    frame.sent_bytes += socket_.write_some(parts, error);
  }
  if (error && error != boost::asio::error::would_block) error_ = error;
  return error_ || frame.sent_bytes == frame.get_size();
}

void SendQueue::wait_until_writable() {
  socket_.async_wait(TcpSocket::wait_write, [self = shared_from_this()](boost::system::error_code error) {
    if (error) self->error_ = error;
    self->flush();
  });
}

void SendQueue::flush() {
  for (; !pending_frames_.empty(); pending_frames_.pop_front()) {
    if (!try_send(pending_frames_.front())) return wait_until_writable();
    queued_bytes_ -= sizeof(PendingFrame) + pending_frames_.front().get_size();
  }
  for (Task& callback : std::exchange(empty_callbacks_, {})) call_when_empty(std::move(callback));
}

}  // namespace pond::net
