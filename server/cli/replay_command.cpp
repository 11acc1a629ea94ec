#include "cli/replay_command.hpp"

#include <csignal>
#include <filesystem>

#include <fmt/format.h>

#include "base/stop_signals.hpp"
#include "cli/replay_progress.hpp"
#include "media/exporter.hpp"
#include "media/pgm.hpp"
#include "protocol/commands.hpp"
#include "storage/log_player.hpp"

namespace pond::cli {
namespace {

volatile std::sig_atomic_t was_interrupted = 0;

/// Lets an interrupted export delete its incomplete file. A second signal terminates the process.
void install_interrupt_handlers() {
  for (const int number : list_stop_signals()) {
    std::signal(number, [](int received) {
      was_interrupted = 1;
      std::signal(received, SIG_DFL);
    });
  }
}

/// The default scale is 4 pixels per cell, or 2 for a GIF, which compresses poorly. It is reduced if a side
/// would exceed 4096 pixels.
Size compute_export_size(Size pond, const ReplayOptions& options) {
  const int default_scale = media::get_export_kind(options.output) == media::ExportKind::animation ? 2 : 4;
  const int scale =
      options.scale.value_or(std::min(default_scale, max_side / std::max(pond.width, pond.height)));
  const int width = options.width.value_or(scale * pond.width);
  const Size pixels{width, std::max(1, (width * pond.height + pond.width / 2) / pond.width)};
  if (std::max(pixels.width, pixels.height) <= max_export_side) return pixels;
  throw std::runtime_error(fmt::format("output size is {}x{}, maximum is {} pixels per side", pixels.width,
                                       pixels.height, max_export_side));
}

std::unique_ptr<media::Exporter> create_replay_exporter(Size pond, const ReplayOptions& options) {
  if (options.output.empty()) return nullptr;
  return media::create_exporter(
      {options.output, compute_export_size(pond, options), options.frames_per_second, options.overwrite});
}

std::string format_quantity(std::uint64_t count, std::string_view singular, std::string_view plural) {
  return fmt::format("{} {}", count, count == 1 ? singular : plural);
}

class ReplayCommand {
 public:
  explicit ReplayCommand(const ReplayOptions& options)
      : options_(options),
        name_(options.log == "-" ? "standard input" : options.log),
        bytes_(make_file_source(options.log)),
        player_(LogReader(bytes_, name_), {.verify = options.verify}),
        last_requested_tick_(options.to.value_or(tick_range.max)),
        exporter_(create_replay_exporter(get_pond().get_size(), options)) {
    std::error_code size_error;
    const auto length = std::filesystem::file_size(options.log, size_error);
    if (!size_error) last_line_tick_ = find_last_tick(bytes_, length, get_pond().get_size());
  }

  void run() {
    if (exporter_) install_interrupt_handlers();
    if (exporter_ || options_.pgm) {
      advance_to(options_.from);
      export_range();
      if (is_pipe_closed_ && !options_.verify) return;
    }
    advance_to(last_requested_tick_ + 1);
    if (const auto& warning = player_.get_reader().get_warning()) fmt::print(stderr, "pond: {}\n", *warning);
    if (options_.verify && player_.get_checked_hash_count() == 0) {
      throw std::runtime_error(name_ +
                               ": nothing could be checked, because the ticks played have no hash lines");
    }
    if (exporter_) exporter_->finish();
    print_summary();
  }

 private:
  const Pond& get_pond() const { return player_.get_pond(); }

  std::optional<Tick> estimate_last_tick(Tick requested) const {
    if (last_line_tick_) return std::min(requested, *last_line_tick_);
    return requested < tick_range.max ? std::optional(requested) : std::nullopt;
  }

  void run_tick(ReplayProgress& progress) {
    if (was_interrupted != 0) throw std::runtime_error("interrupted");
    progress.update(player_.run_tick().tick);
  }

  void advance_to(Tick end) {
    ReplayProgress progress(get_pond().get_next_tick(), estimate_last_tick(end - 1));
    while (!player_.is_finished() && get_pond().get_next_tick() < end) {
      player_.skip_idle_ticks(end - 1);
      run_tick(progress);
    }
  }

  void export_range() {
    if (player_.is_finished()) {
      throw std::runtime_error(fmt::format("{}: there is no tick {}; the log ends at tick {}", name_,
                                           options_.from, get_pond().get_last_tick()));
    }
    ReplayProgress progress(options_.from, estimate_last_tick(last_requested_tick_));
    Picture picture;
    while (!player_.is_finished() && get_pond().get_next_tick() <= last_requested_tick_ && !is_pipe_closed_) {
      run_tick(progress);
      if (get_pond().get_last_tick() <
          options_.from + frame_count_ * ticks_per_second / options_.frames_per_second) {
        continue;
      }
      ++frame_count_;
      shade_picture(get_pond(), Rect::from_size(get_pond().get_size()), picture);
      if (exporter_) exporter_->add(picture);
      if (options_.pgm) is_pipe_closed_ = !media::write_pgm(picture, stdout);
    }
  }

  void print_summary() const {
    const double seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start_time_).count();
    const Tick ticks = get_pond().get_next_tick();
    std::FILE* out = options_.pgm ? stderr : stdout;
    fmt::print(out, "{}: {}x{}, {} ({}), {}\n", name_, get_pond().get_size().width,
               get_pond().get_size().height, format_quantity(ticks, "tick", "ticks"), format_room_time(ticks),
               format_quantity(player_.get_command_count(), "command", "commands"));
    fmt::print(out, "played in {:.2f} s, {:.1f} times real time; tick {} has hash {}\n", seconds,
               static_cast<double>(ticks) / ticks_per_second / seconds, get_pond().get_last_tick(),
               format_hash(compute_hash(get_pond().get_state())));
    if (options_.verify) {
      fmt::print(out, "verified {}\n", format_quantity(player_.get_checked_hash_count(), "hash", "hashes"));
    }
    if (exporter_) {
      fmt::print(out, "wrote {} to {}\n", format_quantity(frame_count_, "frame", "frames"), options_.output);
    }
  }

  const ReplayOptions& options_;
  std::chrono::steady_clock::time_point start_time_ = std::chrono::steady_clock::now();
  std::string name_;
  ByteSource bytes_;
  LogPlayer player_;
  Tick last_requested_tick_;
  std::optional<Tick> last_line_tick_;
  std::unique_ptr<media::Exporter> exporter_;
  std::int64_t frame_count_ = 0;
  bool is_pipe_closed_ = false;
};

}  // namespace

void run_replay(const ReplayOptions& options) {
  ReplayCommand(options).run();
}

}  // namespace pond::cli
