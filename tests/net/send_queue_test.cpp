#include "net/send_queue.hpp"

#include <numeric>

#include "support/catch.hpp"

namespace pond::testing {
namespace {

using namespace std::string_literals;
using boost::asio::ip::tcp;

/// A send queue with a 64 KiB kernel buffer, and the peer of its socket.
struct SendQueueFixture {
  SendQueueFixture() {
    tcp::acceptor acceptor(context, {boost::asio::ip::address_v4::loopback(), 0});
    peer_socket.connect(acceptor.local_endpoint());
    peer_socket.non_blocking(true);
    queue = std::make_shared<net::SendQueue>(acceptor.accept(context));
    queue->get_socket().set_option(tcp::socket::send_buffer_size(64 << 10));
    queue->get_socket().set_option(tcp::no_delay(true));
  }

  std::string read_bytes(std::size_t count) {
    std::string bytes(count, ' ');
    boost::system::error_code would_block;
    for (std::size_t offset = 0; offset < count; context.poll()) {
      offset += peer_socket.read_some(boost::asio::buffer(bytes) + offset, would_block);
      context.restart();
    }
    return bytes;
  }

  boost::asio::io_context context;
  tcp::socket peer_socket{context};
  std::shared_ptr<net::SendQueue> queue;
};

SharedBytes make_byte_sequence(std::size_t count) {
  std::vector<std::uint8_t> bytes(count);
  std::iota(bytes.begin(), bytes.end(), std::uint8_t{0});
  return std::make_shared<const std::vector<std::uint8_t>>(std::move(bytes));
}

}  // namespace

TEST_CASE("a frame's header uses the shortest length encoding", "[net]") {
  SendQueueFixture fixture;
  for (const auto& [length, header] :
       std::map<std::size_t, std::string>{{125, "\x81\x7D"},
                                          {126, "\x81\x7E\0\x7E"s},
                                          {65535, "\x81\x7E\xFF\xFF"},
                                          {65536, "\x81\x7F\0\0\0\0\0\x01\0\0"s}}) {
    const std::string text(length, 'x');
    CHECK(fixture.queue->send_text(make_shared_text(text)) == length);
    CHECK(fixture.read_bytes(header.size()) == header);
    CHECK(fixture.read_bytes(length) == text);
  }
}

TEST_CASE("frames that overflow the send buffer are queued and sent intact, in order", "[net]") {
  SendQueueFixture fixture;
  const SharedBytes half = make_byte_sequence(1 << 20);
  fixture.queue->send_binary(make_byte_sequence(1 << 20), half);
  fixture.queue->send_raw("pong");
  fixture.queue->send_text(make_shared_text("after"));
  bool is_empty = false;
  fixture.queue->call_when_empty([&] { is_empty = true; });
  fixture.context.poll();
  REQUIRE(fixture.queue->get_queued_bytes() > 2 << 20);
  REQUIRE(!is_empty);

  CHECK(fixture.read_bytes(10) == "\x82\x7F\0\0\0\0\0\x20\0\0"s);
  for (int part = 0; part < 2; ++part) {
    CHECK((fixture.read_bytes(1 << 20) == std::string(half->begin(), half->end())));
  }
  CHECK(fixture.read_bytes(11) ==
        "pong\x81\x05"
        "after");
  CHECK(is_empty);
  CHECK(fixture.queue->get_queued_bytes() == 0);
}

TEST_CASE("a socket error releases the queued frames", "[net]") {
  SendQueueFixture fixture;
  const SharedBytes bytes = make_byte_sequence(4 << 20);
  fixture.queue->send_binary(bytes, nullptr);
  bool was_called = false;
  fixture.queue->call_when_empty([&] { was_called = true; });
  GENERATE(false, true) ? fixture.peer_socket.close() : fixture.queue->get_socket().close();
  fixture.context.run();
  CHECK(was_called);
  CHECK(fixture.queue->get_error().failed());
  CHECK(bytes.use_count() == 1);
}

}  // namespace pond::testing
