#include "net/websocket_session.hpp"

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "base/prefetch.hpp"
#include "base/token_bucket.hpp"
#include "net/queued_stream.hpp"

namespace pond::net {
namespace {

namespace websocket = boost::beast::websocket;
using boost::system::error_code;
using namespace std::chrono_literals;

constexpr Duration ping_interval = 10s;
constexpr Duration websocket_idle_timeout = 30s;
constexpr std::size_t min_link_bytes_per_second = 8000;
constexpr Duration handshake_timeout = 5s;
constexpr Duration drain_check_interval = 5ms;
constexpr std::size_t max_queued_text_bytes = 1 << 20;

// Above this input rate, reading pauses, which bounds the CPU time that one client can use.
constexpr double max_input_bytes_per_second = 4e6;
constexpr std::size_t charged_bytes_per_read = 400;
constexpr Duration min_read_pause = 20ms;

class WebSocketSession final : public Connection, public WebSocket {
 public:
  WebSocketSession(ConnectionRegistry& registry, TcpSocket socket, ConnectionPermits permits,
                   WebSocketHandlerFactory make_handler)
      : Connection(registry, std::move(permits)),
        stream_(std::move(socket)),
        make_handler_(std::move(make_handler)),
        pause_timer_(registry.loop) {
    stream_.read_message_max(max_received_message_bytes);
    stream_.control_callback([this](websocket::frame_type /*kind*/, std::string_view /*payload*/) {
      record_activity();
      stream_.next_layer().consume_read_count(2);
      // Beast responds to pings inside `async_read`, so they cannot be throttled by pausing.
      if (!ping_limiter_.try_consume(1, last_activity_time_)) close(CloseCode::policy);
    });
  }

  void accept(const UpgradeRequest& handshake, std::string subprotocol) {
    stream_.set_option(websocket::stream_base::decorator([selected = std::move(subprotocol)](auto& response) {
      response.set(boost::beast::http::field::server, "pond");
      if (!selected.empty()) response.set(boost::beast::http::field::sec_websocket_protocol, selected);
    }));
    set_timeout(handshake_timeout);
    stream_.async_accept(handshake, bind_handler(&WebSocketSession::on_accepted));
  }

  void begin_shutdown() override {
    is_draining_ = true;
    if (!handler_ || !handler_->has_pending_acks()) return close(CloseCode::going_away);
    pause_timer_.set(get_registry().loop.now() + drain_check_interval, [this] { begin_shutdown(); });
  }

  void start_reading() override {
    has_started_reading_ = true;
    record_activity();
    if (has_held_message_) get_registry().loop.post(bind_handler(&WebSocketSession::deliver_message));
  }

  void send_text(const SharedText& text) override {
    if (!can_send()) return;
    if (get_send_queue().get_queued_bytes() > queued_binary_bytes_ + max_queued_text_bytes) {
      return close(CloseCode::policy);
    }
    get_registry().record_sent_bytes(get_send_queue().send_text(text));
  }

  void send_binary(const SharedBytes& first, const SharedBytes& second) override {
    if (!can_send()) return;
    const std::size_t bytes = get_send_queue().send_binary(first, second);
    get_registry().record_sent_bytes(bytes);
    bytes_sent_since_activity_ += bytes;
    if (get_send_queue().get_queued_bytes() == 0) return;
    queued_binary_bytes_ = bytes;
    get_send_queue().call_when_empty(bind_handler(&WebSocketSession::on_binary_sent));
  }

  bool is_sending_binary() const override { return queued_binary_bytes_ > 0; }

  void prefetch() override {
    pond::prefetch(this);
    if (can_send()) pond::prefetch(&get_send_queue());
  }

  void close(CloseCode code) override {
    if (phase_ != Phase::open) return;
    phase_ = Phase::closing;
    set_timeout(handshake_timeout);
    get_registry().loop.post(
        bind_handler(&WebSocketSession::release_handler));  // the handler may be the caller
    if (stream_.is_open()) {
      stream_.async_close(static_cast<std::uint16_t>(code), bind_handler(&WebSocketSession::on_closed));
    }
  }

 private:
  enum class Phase { accepting, open, closing };

  SendQueue& get_send_queue() { return stream_.next_layer().get_send_queue(); }

  /// Beast may have sent a close frame of its own, and nothing may follow that.
  bool can_send() const { return phase_ == Phase::open && stream_.is_open(); }

  void on_accepted(error_code error) {
    if (error || phase_ != Phase::accepting) return abort();
    phase_ = Phase::open;
    record_activity();
    set_timeout(ping_interval);
    if (get_registry().is_stopping) return close(CloseCode::going_away);
    handler_ = std::exchange(make_handler_, nullptr)(*this);
    read_message();  // before `start_reading` too, to detect a disconnect
  }

  void release_handler() { handler_.reset(); }

  void close_socket() override {
    phase_ = Phase::closing;
    pause_timer_.cancel();
    release_handler();
    error_code ignored;
    get_send_queue().get_socket().close(ignored);
  }

  void read_message() {
    if (phase_ == Phase::open) stream_.async_read(input_, bind_handler(&WebSocketSession::on_read));
  }

  void on_read(error_code error, std::size_t /*bytes*/) {
    if (error) return abort();
    has_held_message_ = !has_started_reading_;
    if (has_started_reading_) deliver_message();
  }

  void deliver_message() {
    const std::size_t bytes = input_.size();
    if (phase_ != Phase::open || is_draining_) return;
    if (stream_.got_binary()) return close(CloseCode::binary_message);
    record_activity();
    handler_->on_text({static_cast<const char*>(input_.data().data()), bytes});
    input_.clear();
    if (input_.capacity() > 4096) input_.shrink_to_fit();
    const std::size_t read_count = std::max<std::size_t>(1, stream_.next_layer().consume_read_count());
    throttle_and_read(bytes + read_count * charged_bytes_per_read);
  }

  void throttle_and_read(std::size_t cost) {
    const TimePoint now = get_registry().loop.now();
    const Duration pause =
        std::max(input_limiter_.consume(static_cast<double>(cost), now), handler_->charge_input_bytes(cost));
    if (pause == Duration::zero()) return read_message();
    pause_timer_.set(now + std::max(pause, min_read_pause), [this] { read_message(); });
  }

  void on_binary_sent() {
    queued_binary_bytes_ = 0;
    if (phase_ == Phase::open) handler_->on_binary_sent();
  }

  void on_closed(error_code /*error*/) { abort(); }

  void record_activity() {
    last_activity_time_ = get_registry().loop.now();
    bytes_sent_since_activity_ = 0;
  }

  void on_deadline() override {
    // Behind a held message, for example while a room loads, pongs are not read. A failed ping then detects a
    // disconnect.
    if (!has_started_reading_) last_activity_time_ = get_registry().loop.now() - ping_interval;
    const Duration idle_duration = get_registry().loop.now() - last_activity_time_;
    // A ping may be queued behind a large frame.
    const std::chrono::seconds transfer_duration(bytes_sent_since_activity_ / min_link_bytes_per_second);
    if (phase_ != Phase::open || idle_duration >= websocket_idle_timeout + transfer_duration) return abort();
    if (idle_duration < ping_interval) return set_timeout(ping_interval - idle_duration);
    if (!std::exchange(is_pinging_, true)) {
      stream_.async_ping({}, bind_handler(&WebSocketSession::on_ping_sent));
    }
    set_timeout(ping_interval);
  }

  void on_ping_sent(error_code error) {
    is_pinging_ = false;
    if (error && phase_ == Phase::open) abort();
  }

  // Without permessage-deflate, which would compress each frame again for each viewer.
  websocket::stream<QueuedStream, false> stream_;
  WebSocketHandlerFactory make_handler_;
  Phase phase_ = Phase::accepting;
  bool is_draining_ = false;
  bool has_started_reading_ = false;
  bool has_held_message_ = false;  // `input_` has one that arrived before `start_reading`

  boost::beast::flat_buffer input_;
  TokenBucket input_limiter_{max_input_bytes_per_second, max_input_bytes_per_second};
  TokenBucket ping_limiter_{100, 1000};
  Timer pause_timer_;  // resumes throttled reading, or polls during shutdown

  std::size_t queued_binary_bytes_ = 0;

  TimePoint last_activity_time_;
  std::size_t bytes_sent_since_activity_ = 0;
  bool is_pinging_ = false;

  std::shared_ptr<WebSocketHandler> handler_;
};

}  // namespace

void start_websocket_session(ConnectionRegistry& registry, TcpSocket socket, ConnectionPermits permits,
                             const UpgradeRequest& handshake, std::string subprotocol,
                             WebSocketHandlerFactory make_handler) {
  const auto session = std::make_shared<WebSocketSession>(registry, std::move(socket), std::move(permits),
                                                          std::move(make_handler));
  registry.connections.insert(session);
  session->accept(handshake, std::move(subprotocol));
}

}  // namespace pond::net
