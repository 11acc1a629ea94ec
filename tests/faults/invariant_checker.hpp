#pragma once

#include "faults/deployment.hpp"
#include "faults/room_model.hpp"

namespace pond::testing {

/// Throws unless `response` has `expected_status`.
void require_status(const ApiRequest& request, const ApiResponse& response, int expected_status);

std::optional<StoredRoom> find_stored_room(RoomStore& store, const std::string& name);

/// Compares a running server and its store with the model. Each check throws if an invariant does not hold.
class InvariantChecker {
 public:
  explicit InvariantChecker(Deployment& deployment) : deployment_(deployment) {}

  /// Tries every way to read the room without a key, if the model forbids that. Faults may be enabled.
  void probe_guest_access(const RoomModel& room);

  // The others need faults to be disabled.

  void wait_until_ready();

  /// Repeats `request` while it gets a temporary error.
  ApiResponse send_with_retries(const ApiRequest& request);

  /// Reduces the room's states to the one in the store, and checks that the server reports that one.
  void check_metadata(RoomModel& room);

  /// These follow `check_metadata`.
  void check_access(RoomModel& room);
  void check_log(RoomModel& room);

  CommandId make_command_id() { return ++last_command_id_; }

 private:
  void wait_until(const std::string& description, const std::function<bool()>& condition);
  ApiResponse request_with_status(const ApiRequest& request, int expected_status);
  void check_revoked_secrets(const std::string& name, const ExpectedRoom& state);
  void store_command(RoomModel& room);

  Deployment& deployment_;
  CommandId last_command_id_ = 0;
};

}  // namespace pond::testing
