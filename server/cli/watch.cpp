#include <algorithm>
#include <array>
#include <optional>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "cli/subcommands.hpp"
#include "client/client_event_loop.hpp"
#include "client/room_client.hpp"
#include "codec/decoder.hpp"
#include "media/pgm.hpp"

namespace pond::cli {
namespace {

using Seconds = std::chrono::duration<double>;

struct WatchFlags {
  std::string url;
  std::string key;
  std::vector<int> tile;
  std::optional<double> seconds;
  bool pgm = false;
};

client::ServerUrl make_socket_url(const WatchFlags& flags) {
  client::QueryParameters parameters;
  if (!flags.tile.empty()) parameters.emplace_back("tile", fmt::to_string(fmt::join(flags.tile, ",")));
  try {
    client::ServerUrl url = client::parse_socket_url(flags.url, parameters);
    if (!flags.key.empty()) url.key = flags.key;
    client::check_key(url.key);
    return url;
  } catch (const std::invalid_argument& error) {
    throw CLI::ValidationError(error.what());
  }
}

/// Decodes and counts every frame of one connection.
class Watcher final : public client::RoomListener {
 public:
  Watcher(client::Connector& connector, const WatchFlags& flags)
      : flags_(flags),
        loop_(connector),
        stop_timer_(connector),
        client_(connector, make_socket_url(flags), *this) {}

  void stop() {
    stop_time_ = stop_time_.value_or(loop_.now());
    client_.disconnect();
  }

  /// Prints the summary. Throws if the connection failed.
  void print_report() {
    if (join_time_) fmt::print(flags_.pgm ? stderr : stdout, "{}\n", format_summary());
    if (failure_) throw std::runtime_error(failure_->message);
  }

 private:
  void on_message(std::string_view type, const Json& /*message*/) override {
    if (type != "hello" || join_time_) return;
    join_time_ = loop_.now();
    if (!flags_.seconds) return;
    stop_timer_.set(*join_time_ + std::chrono::duration_cast<Duration>(Seconds(*flags_.seconds)),
                    [this] { stop(); });
  }

  void on_frame(const codec::Frame& frame) override {
    decoder_.decode(frame);
    if (frame.kind == codec::FrameKind::motion) return;  // it completes a key frame, and adds no picture
    ++frame_counts_by_kind_.at(static_cast<std::size_t>(frame.kind));
    if (!first_tick_) first_tick_ = decoder_.get_picture().tick;
    if (flags_.pgm && !media::write_pgm(decoder_.get_picture(), stdout)) stop();
  }

  void on_failure(const client::ClientError& failure) override {
    failure_ = failure;
    stop();
  }

  std::string format_summary() {
    const double seconds = Seconds(stop_time_.value_or(loop_.now()) - *join_time_).count();
    if (!first_tick_) return fmt::format("no frames in {:.1f} s", seconds);
    const auto [delta_count, key_count, whole_count] = frame_counts_by_kind_;
    const std::uint64_t frame_count = delta_count + key_count + whole_count;
    const Picture& last = decoder_.get_picture();
    return fmt::format(
        "{} frames of {}x{} in {:.1f} s ({:.1f} per second), ticks {} to {}{}\n"
        "{} bytes ({} per frame): {} key, {} delta, {} whole",
        frame_count, last.view.rect.width, last.view.rect.height, seconds,
        static_cast<double>(frame_count) / seconds, *first_tick_, last.tick,
        last.still ? "; the water is still" : "", client_.get_frame_bytes(),
        client_.get_frame_bytes() / frame_count, key_count, delta_count, whole_count);
  }

  const WatchFlags& flags_;
  EventLoop& loop_;
  Timer stop_timer_;
  codec::Decoder decoder_;
  std::optional<TimePoint> join_time_;
  std::optional<TimePoint> stop_time_;
  std::optional<Tick> first_tick_;
  std::array<std::uint64_t, 3> frame_counts_by_kind_{};
  std::optional<client::ClientError> failure_;
  client::RoomClient client_;
};

void watch(const WatchFlags& flags) {
  constexpr double max_seconds = 3.2e8;  // ten years
  if (flags.seconds && !(*flags.seconds > 0 && *flags.seconds < max_seconds)) {
    throw CLI::ValidationError(
        "--seconds", fmt::format("must be above 0 and below {:.0f}, got {}", max_seconds, *flags.seconds));
  }
  if (flags.pgm && isatty(STDOUT_FILENO) != 0) {
    throw CLI::ValidationError("--pgm", "writes binary; send standard output to a file or a pipe");
  }
  client::ClientEventLoop loop;
  Watcher watcher(loop, flags);
  loop.on_interrupt([&] { watcher.stop(); });
  loop.run();
  watcher.print_report();
}

}  // namespace

void add_watch(CLI::App& program) {
  const auto flags = std::make_shared<WatchFlags>();
  CLI::App& command = *program.add_subcommand("watch", "Watch a room or a replay without a browser");
  command.option_defaults()->always_capture_default(false);
  command.add_option("URL", flags->url, "Page or WebSocket URL, optionally with #key=KEY")->required();
  command.add_option("--seconds", flags->seconds, "Stop after N seconds; default: at Ctrl-C")->type_name("N");
  command.add_flag("--pgm", flags->pgm, "Write each frame's shade to standard output");
  command.add_option("--tile", flags->tile, "Watch only this rectangle of cells")
      ->delimiter(',')
      ->expected(4)
      ->allow_extra_args(false)
      ->option_text("X,Y,W,H");
  command.add_option("--key", flags->key, "Room key")->envname("POND_KEY")->type_name("KEY");
  command.callback([flags] { watch(*flags); });
}

}  // namespace pond::cli
