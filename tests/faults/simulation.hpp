#pragma once

#include <map>
#include <random>

#include "faults/invariant_checker.hpp"

namespace pond::testing {

/// How often each kind of step, fault and outcome has happened, by name.
using EventCounts = std::map<std::string, int>;

/// The events that a simulation must include, and `counts` lacks.
std::vector<std::string> list_missing_events(const EventCounts& counts);

/// Runs random steps against one server, each with a random store fault, and checks the invariants after
/// each. The seed fixes the random choices. Which call a fault hits also depends on thread timing.
class Simulation {
 public:
  Simulation(std::uint64_t seed, std::optional<redis::Url> redis_url, EventCounts& event_counts);

  /// Chooses the next step and its fault, and adds them to the history.
  void plan_step();

  /// Runs the planned step. Throws if an invariant does not hold.
  void run_step();

  /// Each step so far, with its requests and their results.
  const std::string& get_history() const { return history_; }

  struct StepKind {
    std::string name;
    void (Simulation::*run)();
    int weight;
    std::vector<StoreCall> calls;  // that a fault is aimed at
  };
  static const std::vector<StepKind>& list_step_kinds();

 private:
  // The steps, in simulation_steps.cpp.
  void create_with_generated_key();
  void create_with_chosen_key();
  void join_room();
  void post_command();
  void change_policy();
  void change_keys();
  void change_keys_and_discard_response();
  void fork_room();
  void open_history();
  void download_log();
  void delete_as_owner();
  void delete_as_operator();
  void move_room();
  void restart_server();

  /// `fields` are those of the JSON body besides the name and the key, and `created` is the expected result.
  void create_room(const std::string& path, const std::string& fields, ExpectedRoom created,
                   bool chooses_key);
  void send_command(RoomModel& room, ApiRequest request, Role role);
  void replace_keys(bool discards_response);
  void delete_room(RoomModel& room, const ApiRequest& request);
  void transfer_until_finished(const RoomModel& room, OfflineStore& from, OfflineStore& to);
  void start_server_with_faults();

  /// Sends `request`, and probes the step's rooms while a fault is active. The status must be
  /// `expected_status`, or a temporary error if a call has failed.
  ApiResponse send_request(const ApiRequest& request, int expected_status);

  /// The same for a request that leads to `next`. The room may be in either state unless it succeeds.
  ApiResponse send_change(RoomModel& room, const ExpectedRoom& next, const ApiRequest& request,
                          int expected_status);

  enum class RoomFilter { free_name, owned, usable, present };
  std::vector<RoomModel*> list_rooms(RoomFilter filter);
  /// Also selects the room for this step's probes and checks.
  RoomModel& pick_room(RoomFilter filter);
  /// Returns one of the keys that the client holds, or none, with its role.
  std::pair<std::string, Role> pick_key(const ExpectedRoom& state);
  std::size_t pick_index(std::size_t count);
  AccessPolicy pick_policy();

  bool can_run(const StepKind& kind);
  bool has_failed_call() const;
  void enable_faults();
  void disable_faults();

  std::mt19937_64 random_;
  EventCounts& event_counts_;
  Deployment deployment_;
  InvariantChecker checker_{deployment_};
  std::vector<RoomModel> rooms_;
  std::vector<const StepKind*> remaining_kinds_;  // drawn without replacement, so that each comes soon
  int step_count_ = 0;
  std::string history_;

  // The current step.
  const StepKind* kind_ = nullptr;
  FaultPlan fault_;
  bool are_faults_enabled_ = false;
  std::set<RoomModel*> selected_rooms_;
};

}  // namespace pond::testing
