// Collects the benchmark's figures, and prints them as tables and as JSON.
#pragma once

#include <cusp/detail/stopwatch.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ostream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace bench {

using cusp::detail::stopwatch;

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

struct timing {
  double baseline_ms, ours_ms;
};

// The two sides take turns, so that heat and other load fall on both alike. Each call appends
// times.
template <class Baseline, class Ours>
timing take_turns(int turns, Baseline baseline, Ours ours) {
  std::vector<double> theirs, mine;
  for (int turn = 0; turn < turns; ++turn) {
    baseline(theirs);
    ours(mine);
  }
  return {median(theirs), median(mine)};
}

// NaN fails too.
inline void require_close(const std::string& what, double difference, double allowed) {
  if (!(difference <= allowed))
    throw std::runtime_error(what + " is wrong: it differs by " + std::to_string(difference));
}

struct row {
  std::string name;
  timing time;
  double bytes;  // The fewest that must move; 0 if that says nothing.
};

struct table {
  std::string title, baseline;
  double streaming_bytes_per_second = 0;
  std::string unit = "ms";
  std::vector<row> rows = {};
};

class results {
 public:
  void add(const table& t) {
    if (t.rows.empty()) return;
    std::printf("\n%s\n%-16s %12s %12s %9s %11s\n", t.title.c_str(), "",
                (t.baseline + " " + t.unit).c_str(), ("cusp " + t.unit).c_str(),
                t.unit == "ms" ? "speed-up" : "ratio",
                t.streaming_bytes_per_second == 0 ? "" : "of stream");
    double logs = 0;
    for (const row& r : t.rows) {
      const double ratio = r.time.baseline_ms / r.time.ours_ms;
      logs += std::log(ratio);
      std::printf("%-16s %12.4f %12.4f %9.3f", r.name.c_str(), r.time.baseline_ms, r.time.ours_ms,
                  ratio);
      if (r.bytes != 0 && t.streaming_bytes_per_second != 0) {
        std::printf(" %10.0f%%",
                    100 * r.bytes / (r.time.ours_ms / 1e3) / t.streaming_bytes_per_second);
      }
      std::printf("\n");
    }
    std::printf("%-16s %35.3f\n", "geometric mean",
                std::exp(logs / static_cast<double>(t.rows.size())));
    std::fflush(stdout);
    tables_.push_back(t);
  }

  void add_figure(const std::string& name, double value) {
    std::printf("%s: %.4g\n", name.c_str(), value);
    std::fflush(stdout);
    figures_.emplace_back(name, value);
  }

  void write_json(std::ostream& out, const std::string& gpu) const {
    out << R"({"gpu": ")" << gpu << R"(", "figures": {)";
    const char* comma = "";
    for (const auto& [name, value] : figures_)
      out << std::exchange(comma, ",") << "\n  \"" << name << "\": " << value;
    out << "},\n\"rows\": [";
    comma = "";
    for (const table& t : tables_) {
      for (const row& r : t.rows) {
        out << std::exchange(comma, ",") << "\n  {\"table\": \"" << t.title << R"(", "case": ")"
            << r.name << R"(", "baseline": ")" << t.baseline << R"(", "baseline_)" << t.unit
            << "\": " << r.time.baseline_ms << ", \"cusp_" << t.unit << "\": " << r.time.ours_ms
            << "}";
      }
    }
    out << "]}\n";
  }

 private:
  std::vector<table> tables_;
  std::vector<std::pair<std::string, double>> figures_;
};

}  // namespace bench
