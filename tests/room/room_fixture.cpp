#include "room/room_fixture.hpp"

#include "scenes/codec_harness.hpp"

namespace pond::testing {
namespace {

constexpr Duration half_tick = std::chrono::milliseconds(8);
constexpr std::size_t max_stored_pictures = 1200;

Picture crop_picture(const Picture& picture, Rect rect) {
  Picture part{picture.tick, {picture.view.pond, rect, picture.view.look}, picture.still, {}, {}};
  for (int y = rect.y; y < rect.get_bottom(); ++y) {
    const int start = y * picture.view.pond.width + rect.x;
    part.shade.insert(part.shade.end(), &picture.shade[start], &picture.shade[start] + rect.width);
    part.islands.insert(part.islands.end(), &picture.islands[start], &picture.islands[start] + rect.width);
  }
  return part;
}

}  // namespace

RoomFixture::RoomFixture(Size size, Look look)
    : room(manager.open("fixture", Role::play, {}, RoomCreateOptions{{size, look}, {}})) {}

RoomFixture::~RoomFixture() {
  room.reset();
  manager.close_all([] {});
  loop.advance(std::chrono::minutes(1));
}

std::unique_ptr<SimulatedClient> RoomFixture::add_client(ClientConditions conditions, ViewerOptions options,
                                                         std::optional<Rect> view) {
  return std::make_unique<SimulatedClient>(
      feeds_.get_or_create(room->source, view.value_or(Rect::from_size(room->source->get_size()))),
      conditions, options, [this](const Picture& shown) { check_picture(shown); });
}

std::shared_ptr<std::optional<Result<Tick>>> RoomFixture::submit(const Command& command) {
  auto result = std::make_shared<std::optional<Result<Tick>>>();
  room->source->submit({command}, [result](const Result<Tick>& submitted) { *result = submitted; });
  return result;
}

void RoomFixture::run_for(Duration time) {
  for (const TimePoint end = loop.now() + time; loop.now() < end;) {
    loop.advance(std::min(half_tick, end - loop.now()));
    if (!exact_pictures_.contains(get_tick())) exact_pictures_[get_tick()] = compute_exact_picture();
    if (exact_pictures_.size() > max_stored_pictures) exact_pictures_.erase(exact_pictures_.begin());
  }
}

const Pond& RoomFixture::get_pond() {
  const Pond* found = nullptr;
  room->source->inspect([&](const Result<const Pond*>& pond) { found = *pond; });
  while (found == nullptr) loop.advance(half_tick);
  return *found;
}

Picture RoomFixture::compute_exact_picture(std::optional<Rect> view) {
  Picture picture;
  shade_picture(get_pond(), view.value_or(Rect::from_size(get_pond().get_size())), picture);
  return picture;
}

void RoomFixture::check_picture(const Picture& shown) {
  // Deferred, because the exact picture of the newest tick has not been captured yet.
  loop.post_at(loop.now() + 2 * half_tick, [this, shown] {
    const auto exact = exact_pictures_.find(shown.tick);
    if (exact == exact_pictures_.end()) return;
    max_error = std::max(max_error, get_max_difference(shown, crop_picture(exact->second, shown.view.rect)));
    ++checked_picture_count;
  });
}

}  // namespace pond::testing
