#include "cluster/peer_channel.hpp"

#include <boost/asio/connect.hpp>
#include <boost/asio/write.hpp>
#include <boost/endian/conversion.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/logging.hpp"

namespace pond::cluster {
namespace {

using namespace std::chrono_literals;
using boost::asio::ip::tcp;
using boost::system::error_code;

constexpr Duration peer_idle_timeout = 2s;
constexpr Duration handshake_timeout = 1s;
constexpr Duration peer_shutdown_timeout = 200ms;

constexpr std::size_t length_prefix_bytes = 8;  // of the head, and of the bytes
constexpr std::size_t max_handshake_bytes = 1 << 10;
constexpr std::size_t max_peer_message_bytes = 256 << 20;  // above the largest pond's key frame
constexpr std::size_t max_queued_output_bytes = 64 << 20;
constexpr std::size_t retained_buffer_bytes = 16 << 10;

}  // namespace

PeerChannel::PeerChannel(net::ConnectionRegistry& registry, net::TcpSocket socket,
                         net::ConnectionPermits permits)
    : Connection(registry, std::move(permits)), socket_(std::move(socket)), shutdown_timer_(registry.loop) {}

std::shared_ptr<PeerChannel> PeerChannel::from_socket(net::ConnectionRegistry& registry,
                                                      net::TcpSocket socket, net::ConnectionPermits permits) {
  auto channel = std::make_shared<PeerChannel>(registry, std::move(socket), std::move(permits));
  registry.connections.insert(channel);
  channel->set_timeout(handshake_timeout);
  return channel;
}

std::shared_ptr<PeerChannel> PeerChannel::connect(net::ConnectionRegistry& registry,
                                                  const std::string& address, std::string preamble) {
  auto channel = from_socket(registry, net::TcpSocket(registry.loop.get_io_context()), {});
  channel->queued_output_ = std::move(preamble);
  channel->is_reading_ = channel->is_writing_ = true;  // both wait for the connection

  const auto on_connected = [channel](error_code error, const tcp::endpoint& /*endpoint*/) {
    if (!error) channel->socket_.set_option(tcp::no_delay(true), error);
    if (error || channel->is_closed_) return channel->abort();
    channel->is_reading_ = channel->is_writing_ = false;
    channel->write();
    channel->read();
  };
  const std::size_t colon = address.rfind(':');
  const auto resolver = std::make_shared<tcp::resolver>(registry.loop.get_io_context());
  resolver->async_resolve(
      address.substr(0, colon), address.substr(colon + 1),
      [resolver, channel, on_connected](error_code error, const tcp::resolver::results_type& endpoints) {
        if (error || channel->is_closed_) return channel->abort();
        boost::asio::async_connect(channel->socket_, endpoints, on_connected);
      });
  return channel;
}

void PeerChannel::read_handshake_message(MessageHandler on_message, Task on_lost) {
  listen(std::move(on_message), std::move(on_lost));
  is_in_handshake_ = true;
  if (!is_closed_) set_timeout(handshake_timeout);
}

void PeerChannel::listen(MessageHandler on_message, Task on_lost) {
  if (is_closed_) return get_loop().post(std::move(on_lost));
  on_message_ = std::make_shared<const MessageHandler>(std::move(on_message));
  on_lost_ = std::move(on_lost);
  is_in_handshake_ = false;
  set_timeout(peer_idle_timeout);
  read();
}

void PeerChannel::send(const Json& head, std::span<const std::uint8_t> bytes) {
  if (is_closed_) return;
  if (queued_output_.size() > max_queued_output_bytes) {
    error_code ignored;
    socket_.close(ignored);  // the pending write then fails, which aborts the channel
    return;
  }
  const std::string text = to_text(head);
  std::array<unsigned char, length_prefix_bytes> lengths{};
  boost::endian::store_little_u32(lengths.data(), static_cast<std::uint32_t>(text.size()));
  boost::endian::store_little_u32(&lengths[4], static_cast<std::uint32_t>(bytes.size()));
  queued_output_.append(lengths.begin(), lengths.end()).append(text).append(bytes.begin(), bytes.end());
  write();
}

void PeerChannel::release(
    std::function<void(net::ConnectionRegistry&, net::TcpSocket, net::ConnectionPermits)> on_released) {
  on_released_ = std::move(on_released);
  write();
}

void PeerChannel::begin_shutdown() {
  shutdown_timer_.set(get_loop().now() + peer_shutdown_timeout, [this] { shared_from_this()->abort(); });
}

void PeerChannel::close_socket() {
  is_closed_ = true;
  error_code ignored;
  socket_.close(ignored);
  on_message_.reset();
  on_released_ = nullptr;
  if (on_lost_) get_loop().post(std::exchange(on_lost_, nullptr));
}

void PeerChannel::read() {
  if (!on_message_ || std::exchange(is_reading_, true)) return;
  input_.erase(input_.begin(), input_.begin() + static_cast<std::ptrdiff_t>(input_start_));
  input_end_ -= std::exchange(input_start_, 0);
  input_.resize(std::max(retained_buffer_bytes, 2 * input_end_));
  if (input_end_ == 0) input_.shrink_to_fit();
  socket_.async_read_some(boost::asio::buffer(input_) + input_end_, bind_handler(&PeerChannel::on_read));
}

void PeerChannel::on_read(error_code error, std::size_t count) {
  if (error || is_closed_) return abort();
  input_end_ += count;
  if (!is_in_handshake_) set_timeout(peer_idle_timeout);
  try {
    while (deliver_next()) {
    }
  } catch (const std::exception& cause) {
    logging::debug("a peer sent an invalid message", {{"cause", cause.what()}});
    return abort();
  }
  is_reading_ = false;
  read();
}

bool PeerChannel::deliver_next() {
  const auto unread = std::span(input_).subspan(input_start_, input_end_ - input_start_);
  if (!on_message_ || unread.size() < length_prefix_bytes) return false;
  const std::size_t head_bytes = boost::endian::load_little_u32(unread.data());
  const std::size_t message_bytes =
      length_prefix_bytes + head_bytes + boost::endian::load_little_u32(&unread[4]);
  const std::size_t max_bytes = is_in_handshake_ ? max_handshake_bytes : max_peer_message_bytes;
  if (message_bytes > max_bytes) {
    throw std::runtime_error(
        fmt::format("the message has {} bytes, and the limit is {}", message_bytes, max_bytes));
  }
  if (unread.size() < message_bytes) return false;
  input_start_ += message_bytes;

  const Json head =
      parse_json({reinterpret_cast<const char*>(unread.data()) + length_prefix_bytes, head_bytes});
  const auto on_message = is_in_handshake_ ? std::exchange(on_message_, nullptr) : on_message_;
  (*on_message)(head, unread.first(message_bytes).subspan(length_prefix_bytes + head_bytes));
  return true;
}

void PeerChannel::write() {
  if (is_writing_ || is_closed_) return;
  if (queued_output_.empty()) {
    if (!on_released_) return;
    on_lost_ = nullptr;
    std::exchange(on_released_, nullptr)(get_registry(), std::move(socket_), get_permits());
    return abort();
  }
  is_writing_ = true;
  pending_output_.swap(queued_output_);
  boost::asio::async_write(socket_, boost::asio::buffer(pending_output_),
                           bind_handler(&PeerChannel::on_written));
}

void PeerChannel::on_written(error_code error, std::size_t /*count*/) {
  if (error) return abort();
  is_writing_ = false;
  pending_output_.clear();
  if (pending_output_.capacity() > retained_buffer_bytes) pending_output_.shrink_to_fit();
  write();
}

}  // namespace pond::cluster
