#pragma once

#include <memory>
#include <string>

#include "base/token_bucket.hpp"
#include "net/websocket.hpp"
#include "protocol/client_message.hpp"
#include "stream/frame_sender.hpp"
#include "web/request_context.hpp"

namespace pond::web {

/// A WebSocket client of a room or a replay. It sends the frames, and handles `seen`, `watch` and `ping`.
/// Every other message goes to its delegate. On its worker's thread.
class ViewerSession final : public net::WebSocketHandler, FrameSink {
 public:
  /// What differs between a room and a replay. The session owns it.
  class Delegate {
   public:
    virtual ~Delegate() = default;
    virtual void on_hello_sent() {}

    /// `text_bytes` is the size of the message as received. A thrown `RequestError` is sent to the client.
    virtual void on_message(ClientMessage& message, std::size_t text_bytes) = 0;

    /// Whether a command is still waiting for its acknowledgement.
    virtual bool has_pending_acks() const { return false; }
  };

  /// Throws if the client is past its limits, or `source` does not admit the requested tile.
  ViewerSession(const RequestContext& context, net::WebSocket& socket,
                const std::shared_ptr<FrameSource>& source, const JoinRequest& request);

  /// Call it once, right after construction.
  void set_delegate(std::shared_ptr<Delegate> delegate) { delegate_ = std::move(delegate); }

  void send_message(std::string text) { socket_.send_text(make_shared_text(std::move(text))); }
  void reject_message(std::string_view id, const RequestError& error) { send_error(socket_, id, error); }
  void disconnect(const RequestError& error) override { close_with_error(socket_, error); }

  /// Sends this client its frames before the others of its feed.
  void prioritize() { sender_.prioritize(); }

  EventLoop& get_loop() const { return loop_; }
  Size get_pond_size() const { return pond_size_; }
  ClientLimiter& get_limiter() const { return *limiter_; }

 private:
  void on_text(std::string_view text) override;
  void on_binary_sent() override { sender_.send_pending_frames(); }
  bool has_pending_acks() const override { return delegate_->has_pending_acks(); }
  Duration charge_input_bytes(std::size_t bytes) override {
    return limiter_->charge(Resource::input_bytes, static_cast<double>(bytes), loop_.now());
  }

  bool can_send_frames() const override { return !socket_.is_sending_binary(); }
  void send_frames(const SharedBytes& first, const SharedBytes& second) override {
    socket_.send_binary(first, second);
  }
  void send_text(SharedText text) override { socket_.send_text(text); }
  void prefetch() override { socket_.prefetch(); }

  void handle_message(ClientMessage& message, std::size_t text_bytes);
  void set_watching(bool is_watching);
  void charge_key_frame();
  std::shared_ptr<Feed> charge_and_get_feed(FeedRegistry& feeds, const std::shared_ptr<FrameSource>& source);

  EventLoop& loop_;
  net::WebSocket& socket_;
  Size pond_size_;
  Rect view_;
  std::shared_ptr<ClientLimiter> limiter_;
  TokenBucket message_limiter_;
  TokenBucket resume_limiter_;  // each resumption may cost a key frame
  Quota::Permit tile_permit_;
  FrameSender sender_;
  std::shared_ptr<Delegate> delegate_;
};

}  // namespace pond::web
