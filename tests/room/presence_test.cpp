#include "room/room_fixture.hpp"
#include "support/catch.hpp"

namespace pond::testing {
namespace {

using namespace std::chrono_literals;

void add_test_member(Presence& presence, PersonId id, const std::string& page = {},
                     bool* was_disconnected = nullptr, TimePoint joined_at = {}) {
  presence.add_member({id,
                       {},
                       page,
                       {},
                       joined_at,
                       [](const auto& /*metadata*/) {},
                       [was_disconnected](const RequestError& /*reason*/) { *was_disconnected = true; }});
  presence.set_identity(id, {"person " + std::to_string(id), "#336699"});
}

}  // namespace

TEST_CASE("presence traffic is bounded in a room of thousands", "[presence]") {
  RoomFixture fixture;
  Presence& presence = *fixture.room->presence;
  const auto screen = fixture.add_client();
  constexpr PersonId member_count = 3000;
  for (PersonId id = 1; id <= member_count; ++id) add_test_member(presence, id);
  fixture.run_for(1s);

  const std::size_t before = screen->byte_count;
  for (int iteration = 0; iteration < 20; ++iteration) {
    for (PersonId id = 1; id <= member_count; ++id) presence.set_pointer(id, {Point{iteration, 1}});
    fixture.run_for(50ms);
  }
  CHECK(screen->get_messages_of_type("people").back()["count"] == member_count);
  CHECK(screen->get_messages_of_type("pointers").size() >= 9);
  CHECK(screen->byte_count - before < 8000);
}

TEST_CASE("in a full roster, a member who moves the pointer replaces an idle member", "[presence]") {
  RoomFixture fixture;
  const auto screen = fixture.add_client();
  for (PersonId id = 1; id <= 100; ++id) add_test_member(*fixture.room->presence, id);
  fixture.room->presence->set_pointer(77, {Point{3, 4}});
  fixture.run_for(1s);
  CHECK(screen->get_messages_of_type("people").back()["listed"].size() == 32);
  CHECK(screen->get_messages_of_type("people").back()["listed"].back()["name"] == "person 77");
  CHECK(screen->get_messages_of_type("pointers").at(0)["moved"] == Json::parse("[[77,3,4]]"));
}

TEST_CASE("a page that reconnects replaces its previous connection", "[presence]") {
  RoomFixture fixture;
  bool was_first_disconnected = false;
  add_test_member(*fixture.room->presence, 1, "tablet", &was_first_disconnected);
  add_test_member(*fixture.room->presence, 2, "tablet");
  fixture.room->presence->remove_member(1);
  CHECK(was_first_disconnected);
  CHECK(fixture.room->presence->get_member_count() == 1);
}

TEST_CASE("a relay that repeats an old join does not evict the page's newer connection", "[presence]") {
  RoomFixture fixture;
  const std::vector<PersonId> join_order = GENERATE(std::vector<PersonId>{1, 2}, std::vector<PersonId>{2, 1});
  std::array<bool, 3> was_disconnected{};
  for (const PersonId id : join_order) {
    add_test_member(*fixture.room->presence, id, "tablet", &was_disconnected.at(id),
                    TimePoint(std::chrono::seconds(id)));
  }
  fixture.room->presence->remove_member(1);
  CHECK(was_disconnected[1]);
  CHECK(!was_disconnected[2]);
  CHECK(fixture.room->presence->get_member_count() == 1);
}

TEST_CASE("a hidden viewer gets no presence traffic, and then only the latest list", "[presence]") {
  RoomFixture fixture;
  const auto screen = fixture.add_client();
  screen->get_sender().set_watching(false);
  for (PersonId id = 1; id <= 3; ++id) {
    add_test_member(*fixture.room->presence, id);
    fixture.room->presence->set_pointer(id, {Point{1, 1}});
    fixture.run_for(1s);
  }
  CHECK(screen->get_messages_of_type("people").empty());
  screen->get_sender().set_watching(true);
  CHECK(screen->get_messages_of_type("pointers").empty());
  REQUIRE(screen->get_messages_of_type("people").size() == 1);
  CHECK(screen->messages.back()["count"] == 3);
}

}  // namespace pond::testing
