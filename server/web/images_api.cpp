#include <fmt/format.h>

#include "media/image.hpp"
#include "storage/recovery.hpp"
#include "web/handlers.hpp"
#include "web/room_member.hpp"

namespace pond::web {
namespace {

/// An `<img>` cannot send a header, so only these routes accept a key in the query.
void take_query_key(RequestContext& context, JsonObjectReader& query) {
  const JsonField key = query.consume_field("key");
  if (!key) return;
  context.client.credentials.key = key.read_string(1000);
  context.services.rooms.get_catalog().record_key_use(context.get_resource_name(),
                                                      hash_key(context.client.credentials));
}

/// The size in pixels for the query's `width`, at the pond's aspect ratio.
Size read_image_size(const JsonObjectReader& query, Size pond) {
  const int max_width = std::min(max_side, max_side * pond.width / pond.height);
  const int width = query["width"].read_int_or(pond.width, {min_side, max_width});
  return {width, std::max(1, (width * pond.height + pond.width / 2) / pond.width)};
}

/// One client of a Motion JPEG stream. A slow one skips to the latest part.
class MjpegSession final : public net::BodySource, MjpegStream::Listener {
 public:
  MjpegSession(const RequestContext& context, net::BodySink& sink, const RoomRef& room,
               std::shared_ptr<MjpegStream> stream)
      : sink_(sink),
        member_(std::make_shared<RoomMember>(
            context, JoinResult{room, context.require_role(Role::view)},
            RoomMember::Callbacks{[] {}, [this](const RequestError& error) { disconnect(error); }})),
        stream_(std::move(stream)),
        has_unsent_part_(stream_->get_latest_part() != nullptr) {
    member_->join();
    stream_->add_listener(*this);
  }

  ~MjpegSession() override { stream_->remove_listener(*this); }

 private:
  void on_ready() override {
    if (!std::exchange(has_sent_boundary_, true)) return sink_.write(make_shared_text("--frame\r\n"));
    is_writable_ = true;
    if (has_unsent_part_) on_part();
  }

  void on_part() override {
    has_unsent_part_ = !is_writable_;
    if (std::exchange(is_writable_, false)) sink_.write(stream_->get_latest_part());
  }

  void disconnect(const RequestError& /*error*/) override { sink_.finish(); }

  net::BodySink& sink_;
  std::shared_ptr<RoomMember> member_;
  std::shared_ptr<MjpegStream> stream_;
  bool has_unsent_part_;
  bool has_sent_boundary_ = false;
  bool is_writable_ = false;
};

std::shared_ptr<MjpegStream> get_or_create_stream(const RequestContext& context, const Room& room,
                                                  MjpegStream::Format format) {
  MjpegStreamRegistry& streams = context.worker.mjpeg_streams;
  std::erase_if(streams, [](const auto& entry) { return entry.second.expired(); });
  const Size pond = room.source->get_size();
  const auto feed = context.worker.feeds.get_or_create(room.source, Rect::from_size(pond));
  auto& slot = streams[{feed.get(), format.pixels.width, format.frames_per_second}];
  if (auto existing = slot.lock()) return existing;

  const std::size_t pixels_per_second =
      std::max(format.pixels.get_area(), pond.get_area()) * format.frames_per_second;
  const auto server_permit = acquire_or_throw(context.services.jpeg_pixel_rate_quota,
                                              "pixels per second of Motion JPEG", pixels_per_second);
  const auto permits = std::make_shared<std::array<Quota::Permit, 3>>(std::array{
      server_permit, context.limiter->acquire_mjpeg_permit(pixels_per_second), context.reserve_cells(pond)});
  auto stream = std::make_shared<MjpegStream>(feed, context.services.image_pool, format, permits);
  slot = stream;
  return stream;
}

Awaitable<SharedText> render_loaded_room(RequestContext& context, const Room& room, Size pixels,
                                         const JobPtr& job) {
  const auto picture = co_await await_value<std::shared_ptr<const Picture>>([&](auto callback) {
    room.inspect([&](const Pond& /*pond*/) { return room.source->get_picture(); }, callback, job);
  });
  co_return co_await await_job(
      context, job, [&](Job& /*encoding*/) { return make_shared_text(media::encode_png(*picture, pixels)); });
}

/// Plays the log without loading the room. The result is cached for as long as the log keeps its length.
Awaitable<SharedText> render_stored_room(RequestContext& context, const RoomSummary& room, Size pixels,
                                         const JobPtr& job) {
  const LogSnapshot log = co_await await_value<LogSnapshot>(
      [&](auto callback) { context.services.store.peek(room.name, callback); });
  const std::string key = fmt::format("{} {} {} {} {}", room.name, room.metadata->room_id, room.config.seed,
                                      log.length, pixels.width);
  if (const SharedText cached = context.services.thumbnails.find(key)) co_return cached;
  const auto pond_permit = context.limiter->acquire_pond_permit(job.get(), 0);  // bounds the number of jobs
  const auto cell_permit = context.reserve_cells(room.config.size);
  const SharedText png = co_await await_job(context, job, [&](Job& recovery) {
    Pond pond(std::move(*recover_log(log, recovery).room.state));
    Picture picture;
    shade_picture(pond, Rect::from_size(pond.get_size()), picture);
    return make_shared_text(media::encode_png(picture, pixels));
  });
  context.services.thumbnails.insert(key, png);
  co_return png;
}

}  // namespace

// Both routes ignore unknown parameters, because dashboards add their own to bypass caches.

Awaitable<> send_png(RequestContext& context) {
  const Json query = context.get_query();
  JsonObjectReader fields(query, "the query");
  take_query_key(context, fields);
  const bool is_thumbnail = fields["thumbnail"].read_flag_or(false);
  context.require_role(Role::view);
  const RoomSummary summary = context.services.rooms.describe(context.get_resource_name());
  const RoomRef room =
      is_thumbnail ? context.services.rooms.find_loaded_room(summary.name) : context.open_room(Role::view);
  const Size pixels = read_image_size(fields, summary.config.size);
  const std::size_t cell_count = pixels.get_area() + summary.config.size.get_area();
  context.consume_or_throw(Resource::picture_cells, cell_count);
  const auto permit = acquire_or_throw(context.services.image_cell_quota, "cells of images", cell_count);

  const JobPtr job = context.create_job(/*is_time_limited=*/is_thumbnail);
  auto rendering = room ? render_loaded_room(context, *room, pixels, job)
                        : render_stored_room(context, summary, pixels, job);
  const SharedText png = co_await std::move(rendering);
  context.require_role(Role::view);
  context.respond(net::Response::create("image/png", *png));
}

void stream_mjpeg(RequestContext& context) {
  const Json query = context.get_query();
  JsonObjectReader fields(query, "the query");
  take_query_key(context, fields);
  const RoomRef room = context.open_room(Role::view);
  MjpegStream::Format format{read_image_size(fields, room->source->get_size())};
  format.frames_per_second = fields["fps"].read_int_or(format.frames_per_second, {1, 60});
  context.consume_or_throw(Resource::key_frame_cells, room->source->get_size().get_area());
  const auto stream = get_or_create_stream(context, *room, format);
  const net::Response head{200,
                           {{"Content-Type", std::string(mjpeg_content_type)}, {"X-Accel-Buffering", "no"}}};
  context.stream(
      head, [&](net::BodySink& sink) { return std::make_shared<MjpegSession>(context, sink, room, stream); });
}

}  // namespace pond::web
