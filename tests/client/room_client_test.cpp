#include "client/room_client.hpp"

#include <map>

#include "protocol/server_message.hpp"
#include "support/catch.hpp"

namespace pond::testing {
namespace {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;

/// Mocks the connector, the socket, the clock and the listener of one client.
struct ClientFixture final : client::Connector, client::WebSocket, client::RoomListener {
  void post(Task task) override { post_at(clock, std::move(task)); }
  TimePoint now() const override { return clock; }
  void post_at(TimePoint when, Task task) override { timers.emplace(when, std::move(task)); }
  std::shared_ptr<WebSocket> connect(const client::ServerUrl& /*url*/,
                                     client::WebSocketListener& listener) override {
    server = &listener;
    return {std::shared_ptr<void>(), this};
  }
  void send(std::string message) override { sent.push_back(std::move(message)); }
  void set_reading_paused(bool /*is_paused*/) override {}
  void close() override { is_closed = true; }
  void on_message(std::string_view type, const Json& /*message*/) override { events.emplace_back(type); }
  void on_frame(const codec::Frame& /*frame*/) override { events.emplace_back("frame"); }
  void on_failure(const client::ClientError& error) override {
    events.push_back(error.code + '/' + error.message);
  }

  void advance_clock(Duration time) {
    clock += time;
    while (!timers.empty() && timers.begin()->first <= clock) timers.extract(timers.begin()).mapped()();
  }

  void send_hello() const { server->on_text(format_hello({16, 16}, 0, {})); }

  void send_frames(std::initializer_list<codec::FrameKind> kinds) const {
    codec::Bytes message;
    for (const auto kind : kinds) {
      const codec::Bytes frame = codec::serialize_frame({kind, 0, {}});
      message.insert(message.end(), frame.begin(), frame.end());
    }
    server->on_binary(message);
  }

  TimePoint clock;
  std::multimap<TimePoint, Task> timers;
  client::WebSocketListener* server = nullptr;
  Texts sent;
  Texts events;
  bool is_closed = false;
  client::RoomClient room{*this, {}, *this};
};

std::string format_seen(int count) {
  return R"({"type":"seen","count":)" + std::to_string(count) + '}';
}

}  // namespace

TEST_CASE("the native client batches acknowledgements of deltas, and acknowledges other frames immediately",
          "[client]") {
  using enum codec::FrameKind;
  ClientFixture fixture;
  fixture.send_hello();
  fixture.send_frames({key});
  fixture.send_frames({delta});
  fixture.advance_clock(50ms);
  fixture.send_frames({delta});
  CHECK(fixture.sent == Texts{format_seen(1)});
  fixture.advance_clock(283ms);
  fixture.send_frames({delta});
  fixture.send_frames({delta, delta});
  fixture.send_frames({whole});
  fixture.advance_clock(1h);
  CHECK(fixture.sent == Texts{format_seen(1), format_seen(3), format_seen(5), format_seen(6)});
  CHECK(std::count(fixture.events.begin(), fixture.events.end(), "frame") == 7);
  CHECK_FALSE(fixture.is_closed);
}

TEST_CASE("the native client reports the cause of a failure", "[client]") {
  ClientFixture fixture;
  const std::string error_message = format_error({}, {ErrorCode::not_found, "gone\x1b[2J"});
  std::string expected = "not_found/gone?[2J";
  SECTION("rejected before hello") {
    fixture.server->on_text(error_message);
  }
  SECTION("rejected by HTTP") {
    fixture.server->on_end({"status 404", 404, error_message});
  }
  SECTION("closed after an error") {
    fixture.send_hello();
    fixture.server->on_text(error_message);
    fixture.server->on_end({"closed"});
  }
  SECTION("closed long after an error") {
    fixture.send_hello();
    fixture.server->on_text(error_message);
    fixture.server->on_text(format_pong({}, {}));
    fixture.server->on_end({"closed"});
    expected = "/closed";
  }
  SECTION("rejected by a proxy") {
    fixture.server->on_end({"status 502", 502, "<html>"});
    expected = "/status 502";
  }
  SECTION("another protocol") {
    fixture.server->on_text(R"({"type":"hello","protocol":2})");
    expected = "/this is not a pond server of the same version";
  }
  SECTION("an invalid frame") {
    fixture.send_hello();
    fixture.server->on_binary(codec::Bytes(6));
    expected = "damaged_frame/the server sent a damaged frame";
  }
  SECTION("no hello") {
    fixture.advance_clock(119s);
    CHECK(fixture.events.empty());
    fixture.advance_clock(1s);
    expected = "/the room did not open in 120 seconds";
  }
  REQUIRE_FALSE(fixture.events.empty());
  CHECK(fixture.events.back().substr(0, expected.size()) == expected);
  CHECK(fixture.is_closed);
}

}  // namespace pond::testing
