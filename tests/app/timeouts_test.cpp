// A real server and real sockets, on a clock that the tests advance.
#include <array>
#include <atomic>

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include "app/server.hpp"
#include "redis/redis_server.hpp"
#include "room/memory_store.hpp"
#include "support/catch.hpp"
#include "support/manual_event_loop.hpp"
#include "support/project.hpp"

namespace pond::testing {
namespace {

using namespace std::chrono_literals;
using namespace std::string_view_literals;

constexpr std::string_view ping_frame = "\x89\x00"sv;
constexpr std::string_view pong_frame = "\x8A\x80mask";

class ManualClockServer {
 public:
  explicit ManualClockServer(app::ServerOptions options = {})
      : server_(with_test_defaults(std::move(options), data_),
                [this] { return std::chrono::steady_clock::now() + Duration(clock_offset_); }) {}

  std::uint16_t get_port() const { return server_.get_port(); }

  void advance_clock(Duration time) {
    server_.drain();
    clock_offset_ += time.count();
    server_.drain();
  }

 private:
  static app::ServerOptions with_test_defaults(app::ServerOptions options, const TempDirectory& data) {
    options.data_directory = data.get_path();
    options.listen.port = 0;
    return options;
  }

  TempDirectory data_;
  std::atomic<Duration::rep> clock_offset_ = 0;
  app::Server server_;
};

/// Hands the callback of its one `open` to the test.
class SlowLoadingStore final : public MemoryStore {
 public:
  SlowLoadingStore(EventLoop& loop, std::promise<ResultCallback<RecoveredRoom>>& opened)
      : MemoryStore(loop), opened_(opened) {}
  void open(const std::string& /*room*/, JobPtr /*job*/, ResultCallback<RecoveredRoom> done) override {
    opened_.set_value(std::move(done));
  }

 private:
  std::promise<ResultCallback<RecoveredRoom>>& opened_;
};

class RawClient {
 public:
  explicit RawClient(std::uint16_t port) {
    // Shorter than every server timeout, so that only `advance_clock` triggers one.
    const timeval receive_timeout{8, 0};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &receive_timeout, sizeof receive_timeout);
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    REQUIRE(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  }

  ~RawClient() { close(socket_); }
  RawClient(const RawClient&) = delete;
  RawClient& operator=(const RawClient&) = delete;

  void write(std::string_view bytes) const { send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

  /// Reads up to the end of `expected`. False if the server closes first.
  bool read_until(std::string_view expected) const {
    std::string received;
    for (char byte = 0; !received.ends_with(expected); received += byte) {
      const ssize_t count = recv(socket_, &byte, 1, 0);
      if (count < 0 && errno == EAGAIN) FAIL("the server neither responded nor closed");
      if (count <= 0) return false;
    }
    return true;
  }

  bool is_closed() const { return !read_until("text that is never sent"); }

  /// Returns once the server has read all that was sent before.
  bool exchange_ping() const {
    write("\x81\x8F\0\0\0\0{\"type\":\"ping\"}"sv);
    return read_until("pong");
  }

  void request_socket(const std::string& target) const {
    write("GET " + target +
          " HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
          "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n");
  }

  void join() const {
    request_socket("/rooms/still/ws");
    REQUIRE(read_until("hello"));
  }

  void post(const std::string& target, const std::string& body = {}) const {
    write("POST " + target + " HTTP/1.1\r\nHost: localhost\r\nContent-Length: " +
          std::to_string(body.size()) + "\r\n\r\n" + body);
  }

  void check_health() const {
    write("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n");
    REQUIRE(read_until("ok\n"));
  }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
};

}  // namespace

TEST_CASE("an idle socket is pinged every 10 s, so that proxies keep it open", "[app]") {
  ManualClockServer server;
  const RawClient client(server.get_port());
  client.join();
  for (int iteration = 0; iteration < 12; ++iteration) {
    REQUIRE(client.exchange_ping());
    server.advance_clock(11s);
    REQUIRE(client.read_until(ping_frame));
    client.write(pong_frame);
  }
}

TEST_CASE("a client that sends no pong is disconnected after 30 s", "[app]") {
  ManualClockServer server;
  const RawClient client(server.get_port());
  client.join();
  for (int iteration = 0; iteration < 2; ++iteration) {
    server.advance_clock(10s);
    REQUIRE(client.read_until(ping_frame));
  }
  server.advance_clock(10s);
  CHECK(client.is_closed());
}

TEST_CASE("a client waits for a room that loads for 2 minutes, with loading messages on request", "[app]") {
  ManualEventLoop unused_loop;
  std::promise<ResultCallback<RecoveredRoom>> opened;
  app::ServerOptions options;
  options.decorate_store = [&](RoomStore& /*store*/) {
    return std::make_unique<SlowLoadingStore>(unused_loop, opened);
  };
  ManualClockServer server(options);
  const RawClient client(server.get_port());
  const bool reports_progress = GENERATE(false, true);
  client.request_socket(reports_progress ? "/rooms/slow/ws?progress=true" : "/rooms/slow/ws");
  REQUIRE(client.read_until("\r\n\r\n"));
  const ResultCallback<RecoveredRoom> finish_loading = opened.get_future().get();
  for (int i = 0; i < 12; ++i) {
    server.advance_clock(11s);
    REQUIRE(client.read_until(reports_progress ? R"({"type":"loading",)" : ping_frame));
  }
  finish_loading(RecoveredRoom{});
  REQUIRE(client.read_until("hello"));
  CHECK(client.exchange_ping());
}

TEST_CASE("an open history does not keep its room's lease", "[app][redis]") {
  const RedisServer redis;
  app::ServerOptions options;
  options.redis = redis.get_url();
  ManualClockServer server(options);
  const RawClient client(server.get_port());
  client.post("/api/rooms", R"({"name":"a"})");
  REQUIRE(client.read_until("201 Created"));
  client.post("/api/rooms/a/replays");
  REQUIRE(client.read_until("history_key"));
  REQUIRE(redis.run_command("HEXISTS pond:leases a") == "1");
  for (int i = 0; i < 12; ++i) server.advance_clock(10s);
  CHECK(wait_until([&] {
    server.advance_clock(250ms);
    return redis.run_command("HEXISTS pond:leases a") == "0";
  }));
}

TEST_CASE("an incomplete request is disconnected after 30 s", "[app]") {
  ManualClockServer server;
  const RawClient client(server.get_port());
  client.check_health();
  server.advance_clock(15s);
  client.check_health();
  if (GENERATE(false, true)) {
    client.write(
        "POST /api/rooms HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n");
    REQUIRE(client.read_until("100 Continue"));
  } else {
    client.write("GET /rooms/main HTT");
  }
  server.advance_clock(31s);
  CHECK(client.is_closed());
}

}  // namespace pond::testing
