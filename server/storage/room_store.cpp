#include "storage/room_store.hpp"

#include <fmt/format.h>

namespace pond {

RoomMetadata StoredRoom::parse_metadata() const {
  if (!header && is_temporary(header.get_error().get_code())) throw RequestError(header.get_error());
  const auto make_error = [&](std::string_view cause) {
    return RequestError(ErrorCode::bad_log, fmt::format("rooms/{}/room.json: {}", name, cause));
  };
  if (!metadata) {
    if (!header.get_or_throw().room_id.empty()) {
      throw make_error("the file is missing, and the log requires one");
    }
    return {};
  }
  const auto parsed = Result<RoomMetadata>::try_invoke([&] { return parse_room_metadata(*metadata); });
  if (!parsed) throw make_error(parsed.get_error().what());
  if (header && !header->room_id.empty() && header->room_id != parsed->room_id) {
    throw make_error("its room_id differs from the log's");
  }
  return *parsed;
}

}  // namespace pond
