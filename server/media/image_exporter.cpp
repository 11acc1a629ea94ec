#include <deque>
#include <future>
#include <regex>
#include <thread>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "media/atomic_file.hpp"
#include "media/exporter.hpp"
#include "media/image.hpp"

namespace pond::media {
namespace {

/// Splits a file's name around its last `%d` or `%06d`.
const std::regex& get_numbered_name_pattern() {
  static const std::regex pattern(R"((.*)%(\d{0,2})d(.*))");
  return pattern;
}

std::filesystem::path format_tick_path(const std::filesystem::path& pattern, Tick tick) {
  const std::string name = pattern.filename();
  std::smatch parts;
  if (!std::regex_match(name, parts, get_numbered_name_pattern())) return pattern;
  const int digits = std::stoi('0' + parts.str(2));
  return pattern.parent_path() / fmt::format("{}{:0{}}{}", parts.str(1), tick, digits, parts.str(3));
}

void write_image(const Picture& picture, const ExportOptions& options) {
  const AtomicFile file(format_tick_path(options.path, picture.tick), options.overwrite);
  const auto encode = get_file_format(options.path) == "png" ? encode_png : encode_jpeg;
  file.commit(encode(picture, options.pixels));
}

/// Compression is nearly all of the work, so every core gets a picture.
class ImageExporter final : public Exporter {
 public:
  explicit ImageExporter(ExportOptions options) : options_(std::move(options)) {}

  void add(const Picture& picture) override {
    wait_for_writes(std::min(std::thread::hardware_concurrency(), max_threads));
    pending_writes_.push_back(std::async(std::launch::async, write_image, picture, options_));
  }

  void finish() override { wait_for_writes(0); }

 private:
  static constexpr unsigned max_threads = 8;

  void wait_for_writes(std::size_t max_pending) {
    for (; pending_writes_.size() > max_pending; pending_writes_.pop_front()) pending_writes_.front().get();
  }

  ExportOptions options_;
  std::deque<std::future<void>> pending_writes_;
};

}  // namespace

std::string get_file_format(const std::filesystem::path& path) {
  const std::string extension = path.extension();
  return extension.empty() ? extension : boost::algorithm::to_lower_copy(extension.substr(1));
}

ExportKind get_export_kind(const std::filesystem::path& path) {
  const std::string format = get_file_format(path);
  if (format.empty()) throw std::invalid_argument("the name needs an extension, such as .png, .mp4 or .gif");
  const bool is_numbered = std::regex_match(path.filename().string(), get_numbered_name_pattern());
  if (format == "png" || format == "jpg" || format == "jpeg") {
    return is_numbered ? ExportKind::sequence : ExportKind::image;
  }
  if (is_numbered) throw std::invalid_argument("only .png and .jpg files can be numbered");
  return format == "gif" ? ExportKind::animation : ExportKind::video;
}

std::unique_ptr<Exporter> create_image_exporter(const ExportOptions& options) {
  return std::make_unique<ImageExporter>(options);
}

}  // namespace pond::media
