// Black-box benchmarks of `pond serve`, using the clients of the end-to-end tests.
#include <cstdio>

#include "bench/bench.hpp"
#include "media/child_process.hpp"
#include "support/project.hpp"

namespace pond::bench {
namespace {

void run_script(const std::string& name) {
  std::fflush(stdout);
  media::ChildProcess node({"node", "--test-reporter=dot", testing::get_project_path("tests/bench/" + name)});
  check_condition(node.wait(), name + " succeeds");
}

const Section abuse_section("abuse", "frame rate and latency of normal viewers during each abuse case",
                            [] { run_script("abuse.js"); });
const Section capacity_section("capacity", "viewers and rooms on one core, by pond load",
                               [] { run_script("capacity.js"); });
const Section cluster_section("cluster", "relay latency and room migration time",
                              [] { run_script("cluster.js"); });
const Section join_section("join", "the time to a first picture, on loopback and at 1 Mbit/s",
                           [] { run_script("join.js"); });
const Section isolation_section("isolation", "a bystander beside one greedy address, at 100,000 rooms",
                                [] { run_script("isolation.js"); });
const Section memory_section("memory", "memory per viewer and per room; cost of still rooms",
                             [] { run_script("memory.js"); });
const Section requests_section("requests", "start-up, pictures, presence and the HTTP API",
                               [] { run_script("requests.js"); });

}  // namespace
}  // namespace pond::bench
