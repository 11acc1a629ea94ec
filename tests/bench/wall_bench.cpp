// A 4x4 wall: a real server, and one WebSocket per screen.
#include <list>

#include <fmt/format.h>

#include "app/server.hpp"
#include "base/metrics.hpp"
#include "bench/bench.hpp"
#include "client/client_event_loop.hpp"
#include "client/room_client.hpp"
#include "codec/decoder.hpp"
#include "scenes/codec_harness.hpp"
#include "support/project.hpp"

namespace pond::bench {
namespace {

using namespace std::chrono_literals;

constexpr int screens_per_side = 4;
constexpr int tile_margin = 4;  // cells, for smoothing and refraction
constexpr int probe_count = 8;
constexpr auto wall_warm_up = 3s;
constexpr auto wall_measured_duration = 5s;

/// Retains its frames for decoding after the measurement, because a real screen has its own CPU.
class WallScreen final : public client::RoomListener {
 public:
  WallScreen(client::Connector& connector, const std::string& room_url, Rect tile)
      : client_(
            connector,
            client::parse_socket_url(
                room_url, {{"tile", fmt::format("{},{},{},{}", tile.x, tile.y, tile.width, tile.height)}}),
            *this) {}

  void leave() { client_.disconnect(); }
  const std::vector<codec::Bytes>& get_frames() const { return frames_; }
  std::uint64_t get_frame_bytes() const { return client_.get_frame_bytes(); }

 private:
  void on_message(std::string_view type, const Json& /*message*/) override {
    check_condition(type != "error", "the server accepts the wall's commands");
    if (type == "hello") client_.send(R"({"type":"rain","on":true,"rate":240})");
  }
  void on_frame(const codec::Frame& frame) override { frames_.push_back(codec::serialize_frame(frame)); }
  void on_failure(const client::ClientError& failure) override { check_condition(false, failure.message); }

  std::vector<codec::Bytes> frames_;
  client::RoomClient client_;
};

/// Records the frame gaps of a small room with rain on the same server.
class FrameGapProbe final : public client::RoomListener {
 public:
  FrameGapProbe(client::Connector& connector, const std::string& room_url, std::vector<double>& gaps)
      : loop_(connector), gaps_(gaps), client_(connector, client::parse_socket_url(room_url), *this) {}

  void leave() { client_.disconnect(); }

 private:
  void on_message(std::string_view type, const Json& /*message*/) override {
    if (type == "hello") client_.send(R"({"type":"rain","on":true})");
  }
  void on_frame(const codec::Frame& /*frame*/) override {
    const TimePoint now = loop_.now();
    gaps_.push_back(std::chrono::duration<double>(now - std::exchange(last_frame_, now)).count());
  }
  void on_failure(const client::ClientError& failure) override { check_condition(false, failure.message); }

  EventLoop& loop_;
  std::vector<double>& gaps_;  // seconds
  TimePoint last_frame_;
  client::RoomClient client_;
};

/// Cumulative counters. A measurement is the difference between two instances.
struct WallTotals {
  explicit WallTotals(const std::list<WallScreen>& screens)
      : ticks(get_metrics().tick_seconds.Collect().histogram), late_ticks(get_metrics().late_ticks.Value()) {
    for (const WallScreen& screen : screens) {
      frames.push_back(static_cast<double>(screen.get_frames().size()));
      bytes.push_back(static_cast<double>(screen.get_frame_bytes()));
    }
  }

  prometheus::ClientMetric::Histogram ticks;
  double late_ticks;
  std::vector<double> frames;
  std::vector<double> bytes;
};

/// Returns the upper bound of the histogram bucket that holds the wall's p99 tick time. The small rooms share
/// the histogram, so all of the slowest ticks are attributed to the wall.
double get_p99_tick_seconds(const WallTotals& start, const WallTotals& end) {
  const auto count_slower_ticks = [&](std::size_t bucket) {
    const auto count = [&](const auto& ticks) {
      return ticks.sample_count - ticks.bucket[bucket].cumulative_count;
    };
    return count(end.ticks) - count(start.ticks);
  };
  std::size_t bucket = 0;
  while (count_slower_ticks(bucket) > wall_measured_duration.count() * ticks_per_second / 100) ++bucket;
  return end.ticks.bucket[bucket].upper_bound;
}

/// Checks that the first two screens agree where their margins overlap. Each has an error bound of 2 levels.
void check_seam(const std::list<WallScreen>& screens, Tick tick) {
  const auto decode_picture = [&](const WallScreen& screen) {
    codec::Decoder decoder;
    for (const codec::Bytes& frame : screen.get_frames()) {
      testing::decode_message(decoder, frame);
      if (decoder.get_picture().tick == tick) break;
    }
    check_condition(decoder.get_picture().tick == tick && !decoder.get_picture().still,
                    "a screen has a non-still frame of the tick");
    return decoder.get_picture();
  };
  const Picture left = decode_picture(screens.front());
  const Picture right = decode_picture(*std::next(screens.begin()));
  const auto get_shade = [](const Picture& picture, int x, int y) {
    return picture.shade.at(y * picture.view.rect.width + x - picture.view.rect.x);
  };
  const Rect seam = intersect(left.view.rect, right.view.rect);
  for (int y = 0; y < seam.height; ++y) {
    for (int x = seam.x; x < seam.get_right(); ++x) {
      check_condition(std::abs(get_shade(left, x, y) - get_shade(right, x, y)) <= 4,
                      "adjacent screens agree");
    }
  }
}

void add_wall_row(Table& table, Size pond, Look look, unsigned threads) {
  const testing::TempDirectory data;
  app::ServerOptions options;
  options.listen.port = 0;
  options.threads = threads;
  options.data_directory = data.get_path();
  const app::Server server(options);
  const std::string url = fmt::format("127.0.0.1:{}/rooms/wall/ws?width={}&height={}&look={}",
                                      server.get_port(), pond.width, pond.height, get_style(look).name);

  client::ClientEventLoop loop;
  std::list<WallScreen> screens;
  const Size tile_size{pond.width / screens_per_side, pond.height / screens_per_side};
  for (int y = 0; y < pond.height; y += tile_size.height) {
    for (int x = 0; x < pond.width; x += tile_size.width) {
      const Rect tile{x - tile_margin, y - tile_margin, tile_size.width + 2 * tile_margin,
                      tile_size.height + 2 * tile_margin};
      screens.emplace_back(loop, url, intersect(tile, Rect::from_size(pond)));
    }
  }
  std::vector<double> gaps;
  std::list<FrameGapProbe> probes;
  for (int i = 0; i < probe_count; ++i) {
    probes.emplace_back(loop, fmt::format("127.0.0.1:{}/rooms/small{}", server.get_port(), i), gaps);
  }

  std::vector<WallTotals> totals;
  loop.post_at(loop.now() + wall_warm_up, [&] {
    totals.emplace_back(screens);
    gaps.clear();
  });
  loop.post_at(loop.now() + wall_warm_up + wall_measured_duration, [&] {
    totals.emplace_back(screens);
    for (WallScreen& screen : screens) screen.leave();
    for (FrameGapProbe& probe : probes) probe.leave();
  });
  loop.run();
  check_seam(screens, wall_warm_up.count() * ticks_per_second);

  const WallTotals& start = totals.at(0);
  const WallTotals& end = totals.at(1);
  const auto compute_rates = [&](std::vector<double> WallTotals::*field) {
    std::vector<double> rates;
    for (std::size_t i = 0; i < screens.size(); ++i) {
      rates.push_back(((end.*field)[i] - (start.*field)[i]) / wall_measured_duration.count());
    }
    return rates;
  };
  table.add({fmt::format("{}x{}", pond.width, pond.height), std::string(get_style(look).name),
             std::to_string(threads), fmt::format("{:g}", 1000 * get_p99_tick_seconds(start, end)),
             fmt::format("{}", end.late_ticks - start.late_ticks),
             fmt::format("{:.1f}", compute_percentile(compute_rates(&WallTotals::frames), 0)),
             fmt::format("{:.2f}", 8e-6 * compute_percentile(compute_rates(&WallTotals::bytes), 1)),
             fmt::format("{:.1f}", 1000 * compute_percentile(gaps, 0.99))});
}

void time_walls() {
  Table table({"pond", "look", "threads", "p99 tick under, ms", "late ticks", "frames per second", "Mbit/s",
               "small rooms' p99 gap, ms"});
  for (const Size size : {Size{1920, 1080}, {3840, 2160}}) {
    add_wall_row(table, size, Look::lagoon, 1);
    for (const Look look : {Look::lagoon, Look::paper}) add_wall_row(table, size, look, 2);
  }
  table.print();
}

const Section wall_section("wall", "a 4x4 wall at 240 drops per second, concurrent with small rooms",
                           time_walls);

}  // namespace
}  // namespace pond::bench
