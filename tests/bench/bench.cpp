#include "bench/bench.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <stdexcept>

#include <fmt/format.h>

namespace pond::bench {
namespace {

std::map<std::string_view, const Section*>& get_sections() {
  static std::map<std::string_view, const Section*> by_name;
  return by_name;
}

int list_sections() {
  fmt::print(stderr, "usage: pond_bench [SECTION...]\n\n");
  for (const auto& [name, section] : get_sections()) fmt::print(stderr, "  {:<12}{}\n", name, section->title);
  return 2;
}

int run_sections(std::vector<std::string_view> names) {
  const auto is_known = [](std::string_view name) { return get_sections().contains(name); };
  if (!std::all_of(names.begin(), names.end(), is_known)) return list_sections();
  if (names.empty()) {
    for (const auto& entry : get_sections()) names.push_back(entry.first);
  }
  for (const std::string_view name : names) {
    fmt::print("## {}: {}\n\n", name, get_sections().at(name)->title);
    get_sections().at(name)->run();
  }
  return 0;
}

}  // namespace

Section::Section(std::string_view section_name, std::string_view section_title, void (*body)()) noexcept
    : name(section_name), title(section_title), run(body) {
  get_sections().emplace(name, this);
}

void check_condition(bool condition, std::string_view description) {
  if (!condition) throw std::runtime_error(fmt::format("check failed: {}", description));
}

std::string format_target_status(bool is_met) {
  return is_met ? "met" : "MISSED";
}

double compute_percentile(std::vector<double> samples, double fraction) {
  check_condition(!samples.empty(), "there are samples");
  std::sort(samples.begin(), samples.end());
  return samples[static_cast<std::size_t>(std::ceil(fraction * static_cast<double>(samples.size() - 1)))];
}

void Table::print() const {
  std::vector<std::size_t> widths(rows_.front().size());
  for (const Row& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) widths.at(i) = std::max(widths.at(i), row[i].size());
  }
  for (const Row& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) fmt::print("| {:<{}} ", row[i], widths[i]);
    fmt::print("|\n");
    if (&row != &rows_.front()) continue;
    for (const std::size_t width : widths) fmt::print("|{:-<{}}", "", width + 2);
    fmt::print("|\n");
  }
  fmt::print("\n");
  std::fflush(stdout);
}

}  // namespace pond::bench

int main(int argc, char** argv) try {
  return pond::bench::run_sections({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "pond_bench: %s\n", error.what());
  return 1;
}
