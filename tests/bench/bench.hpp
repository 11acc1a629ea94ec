#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

/// The benchmark framework. Each file registers its own sections:
///
///     const Section section("seek", "Seeking in an hour's log", [] { ... });
namespace pond::bench {

/// A benchmark that `pond_bench` runs by name. Define it at namespace scope.
struct Section {
  Section(std::string_view section_name, std::string_view section_title, void (*body)()) noexcept;

  std::string_view name;
  std::string_view title;
  void (*run)();
};

/// Throws unless `condition` is true. Benchmarks check their output, so that they never time a wrong result.
void check_condition(bool condition, std::string_view description);

/// Returns "met" or "MISSED", for a table cell. A missed target does not fail the run.
std::string format_target_status(bool is_met);

/// Returns the wall-clock duration of `work` in seconds.
template <class Work>
double measure_seconds(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Returns the quantile `fraction` (0 to 1) of `samples`.
double compute_percentile(std::vector<double> samples, double fraction);

/// Calls `measure` `run_count` times, and returns the median of its results.
template <class Measure>
double measure_median(int run_count, Measure&& measure) {
  std::vector<double> samples(static_cast<std::size_t>(run_count));
  for (double& sample : samples) sample = measure();
  return compute_percentile(samples, 0.5);
}

/// A table that prints as Markdown, for docs/performance.md.
class Table {
 public:
  using Row = std::vector<std::string>;

  explicit Table(Row headings) : rows_{std::move(headings)} {}

  void add(Row row) { rows_.push_back(std::move(row)); }
  void print() const;

 private:
  std::vector<Row> rows_;
};

}  // namespace pond::bench
