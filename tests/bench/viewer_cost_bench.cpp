// The server's marginal CPU cost per viewer, compared with a bare `send` per frame.
#include <atomic>
#include <ctime>
#include <functional>
#include <thread>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <fmt/format.h>

#include "app/server.hpp"
#include "base/file_limit.hpp"
#include "bench/bench.hpp"
#include "media/child_process.hpp"
#include "support/project.hpp"

namespace pond::bench {
namespace {

using boost::asio::ip::tcp;
using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr std::size_t low_viewer_count = 100;
constexpr std::size_t high_viewer_count = 1000;
constexpr int measured_poll_count = 120;
constexpr int viewer_run_count = 5;

// Polls between two acknowledgements of a viewer.
constexpr int default_ack_interval = 20;
constexpr int frequent_ack_interval = 6;
constexpr int no_acks = 0;

constexpr auto tick_interval = Steady::duration(1s) / 60;
// A send costs more while the receiver is reading. Polling out of phase with the ticks spreads that cost
// equally over all senders.
constexpr auto poll_interval = Steady::duration(1s) / 63;

double get_cpu_seconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// Counts and discards a server's WebSocket messages.
struct CountingViewer {
  void read() {
    std::array<char, 1 << 16> chunk;
    boost::system::error_code would_block;
    input.append(chunk.data(), socket.read_some(boost::asio::buffer(chunk), would_block));
    const auto byte = [&](std::size_t offset) -> std::size_t {
      return static_cast<unsigned char>(input[offset]);
    };
    while (input.size() >= 10) {
      const std::size_t header = byte(1) < 126 ? 2 : byte(1) == 126 ? 4 : 10;
      std::size_t length = header == 2 ? byte(1) : 0;
      for (std::size_t offset = 2; offset < header; ++offset) length = length << 8 | byte(offset);
      if (input.size() < header + length) return;
      if (byte(0) == 0x82) ++frames;
      bytes += header + length;
      input.erase(0, header + length);
    }
  }

  void send_text(const std::string& text) {
    const std::string header = {'\x81', static_cast<char>(0x80 + text.size()), 0, 0, 0, 0};
    boost::asio::write(socket, boost::asio::buffer(header + text));
  }

  tcp::socket socket;
  std::string input{};
  std::size_t frames = 0;
  std::size_t bytes = 0;
};

struct Cost {
  double seconds = 0;  // the sender's CPU time
  double frames = 0;
  double bytes = 0;
};

/// Returns the cumulative CPU time of a sender in seconds.
using SenderClock = std::function<double()>;

double get_other_threads_cpu_seconds() {
  return get_cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - get_cpu_seconds(CLOCK_THREAD_CPUTIME_ID);
}

/// The viewers poll, so that the sender is not charged for waking them, which it would not be over a network.
Cost poll_viewers(int poll_count, std::vector<CountingViewer>& viewers, int ack_interval,
                  const SenderClock& clock) {
  const auto get_totals = [&] {
    Cost cost{clock()};
    for (const CountingViewer& viewer : viewers) {
      cost.frames += static_cast<double>(viewer.frames);
      cost.bytes += static_cast<double>(viewer.bytes);
    }
    return cost;
  };
  const Cost before = get_totals();
  const auto start = Steady::now();
  for (int poll_index = 0; poll_index < poll_count; ++poll_index) {
    std::this_thread::sleep_until(start + poll_index * poll_interval);
    for (std::size_t i = 0; i < viewers.size(); ++i) {
      viewers[i].read();
      if (ack_interval != no_acks && (i + poll_index) % ack_interval == 0) {
        viewers[i].send_text(fmt::format(R"({{"type":"seen","count":{}}})", viewers[i].frames));
      }
    }
  }
  const Cost after = get_totals();
  return {after.seconds - before.seconds, after.frames - before.frames, after.bytes - before.bytes};
}

Cost measure_cost(std::vector<CountingViewer>& viewers, int ack_interval,
                  const SenderClock& clock = get_other_threads_cpu_seconds) {
  poll_viewers(measured_poll_count / 2, viewers, ack_interval, clock);
  const Cost cost = poll_viewers(measured_poll_count, viewers, ack_interval, clock);
  check_condition(cost.frames > 0.95 * measured_poll_count * 60 / 63 * static_cast<double>(viewers.size()),
                  "viewers get every frame");
  return cost;
}

/// Retries for up to 5 s, because the server may still be starting.
tcp::socket connect_with_retry(boost::asio::io_context& context, std::uint16_t port) {
  tcp::socket socket(context);
  boost::system::error_code error;
  for (int remaining_attempts = 100; socket.connect({boost::asio::ip::address_v4::loopback(), port}, error);
       --remaining_attempts) {
    check_condition(remaining_attempts > 0, "the server listens");
    socket.close();
    std::this_thread::sleep_for(50ms);
  }
  socket.set_option(tcp::no_delay(true));
  return socket;
}

std::vector<CountingViewer> connect_viewers(boost::asio::io_context& context, std::uint16_t port,
                                            std::size_t count) {
  std::vector<CountingViewer> viewers;
  while (viewers.size() < count) {
    tcp::socket socket = connect_with_retry(context, port);
    constexpr std::string_view handshake =
        "GET /rooms/rainy/ws HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
    boost::asio::write(socket, boost::asio::buffer(handshake));
    for (std::string head; !head.ends_with("\r\n\r\n");) {
      socket.read_some(boost::asio::buffer(&head.append(1, ' ').back(), 1));
    }
    socket.non_blocking(true);
    viewers.push_back({std::move(socket)});
  }
  return viewers;
}

Cost measure_pond_cost(std::size_t count, int ack_interval) {
  const testing::TempDirectory data;
  app::ServerOptions options;
  options.listen.port = 0;
  options.data_directory = data.get_path();
  const app::Server server(options);
  boost::asio::io_context context;
  std::vector<CountingViewer> viewers = connect_viewers(context, server.get_port(), count);
  viewers.front().send_text(R"({"type":"rain","on":true})");
  return measure_cost(viewers, ack_interval);
}

Cost measure_node_cost(std::size_t count, std::size_t message_bytes) {
  boost::asio::io_context context;
  const std::uint16_t port =
      tcp::acceptor(context, {boost::asio::ip::address_v4::loopback(), 0}).local_endpoint().port();
  const media::ChildProcess node({"node", testing::get_project_path("tests/bench/ws-server.js"),
                                  std::to_string(port), std::to_string(message_bytes - 2)});
  clockid_t clock{};
  check_condition(clock_getcpuclockid(node.get_pid(), &clock) == 0, "Node's CPU clock is available");
  std::vector<CountingViewer> viewers = connect_viewers(context, port, count);
  return measure_cost(viewers, default_ack_interval, [&] { return get_cpu_seconds(clock); });
}

Cost measure_bare_send_cost(std::size_t count, std::size_t message_bytes) {
  boost::asio::io_context context;
  tcp::acceptor acceptor(context, {boost::asio::ip::address_v4::loopback(), 0});
  std::vector<CountingViewer> viewers;
  std::vector<tcp::socket> sockets;
  while (viewers.size() < count) {
    viewers.push_back({connect_with_retry(context, acceptor.local_endpoint().port())});
    viewers.back().socket.non_blocking(true);
    sockets.emplace_back(acceptor.accept()).set_option(tcp::no_delay(true));
  }
  const std::size_t length = message_bytes - 4;
  std::string message = {'\x82', 126, static_cast<char>(length >> 8), static_cast<char>(length)};
  message.resize(message_bytes);
  const std::jthread sender([&](const std::stop_token& stop) {
    for (auto due = Steady::now(); !stop.stop_requested(); due += tick_interval) {
      std::this_thread::sleep_until(due);
      for (tcp::socket& socket : sockets) {
        send(socket.native_handle(), message.data(), message.size(), MSG_DONTWAIT);
      }
    }
  });
  return measure_cost(viewers, no_acks);
}

/// Senders are interleaved, and each ratio is relative to the bare sends of the same run.
void measure_marginal_viewer_cost() {
  raise_file_limit();
  const Cost sample = measure_pond_cost(low_viewer_count, default_ack_interval);
  const auto bytes = static_cast<std::size_t>(sample.bytes / sample.frames);
  struct Sender {
    std::string name;
    std::function<Cost(std::size_t)> measure;
    std::vector<double> microseconds{};
    std::vector<double> ratios{};
  };
  std::vector<Sender> senders = {
      {"bare send, never acknowledged", [&](auto count) { return measure_bare_send_cost(count, bytes); }},
      {"pond", [&](auto count) { return measure_pond_cost(count, default_ack_interval); }},
      {"pond, acknowledged 10 times per second",
       [&](auto count) { return measure_pond_cost(count, frequent_ack_interval); }},
      {"Node's ws", [&](auto count) { return measure_node_cost(count, bytes); }},
  };
  for (int run = 0; run < viewer_run_count; ++run) {
    for (Sender& sender : senders) {
      const Cost few = sender.measure(low_viewer_count);
      const Cost many = sender.measure(high_viewer_count);
      sender.microseconds.push_back(1e6 * (many.seconds - few.seconds) / (many.frames - few.frames));
      sender.ratios.push_back(sender.microseconds.back() / senders.front().microseconds.back());
    }
  }
  Table table({fmt::format("sender of {} bytes", bytes), "us", "ratio to bare send", "min", "max"});
  for (const auto& [name, measure, microseconds, ratios] : senders) {
    table.add({name, fmt::format("{:.2f}", compute_percentile(microseconds, 0.5)),
               fmt::format("{:.2f}", compute_percentile(ratios, 0.5)),
               fmt::format("{:.2f}", compute_percentile(ratios, 0)),
               fmt::format("{:.2f}", compute_percentile(ratios, 1))});
  }
  table.print();
}

const Section viewer_section("viewer", "marginal CPU time per viewer per frame",
                             measure_marginal_viewer_cost);

}  // namespace
}  // namespace pond::bench
