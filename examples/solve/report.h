// What cusp-solve prints, for people and for scripts.
#pragma once

#include <cusp/detail/stopwatch.h>
#include <cusp/solver/report.h>

#include <algorithm>
#include <cstdio>
#include <locale>

struct report {
  std::string device, source, right_hand_side, advice;
  bool is_on_gpu = false, is_complex = false, is_solved = false;
  std::size_t rows = 0, columns = 0, entries = 0, right_hand_sides = 0;
  int ranks = 1;
  double load_seconds = 0;
  cusp::solver_report result;
};

inline void print_problem(std::ostream& out, const report& r) {
  out << "device         " << r.device << "\n"
      << "matrix         " << r.source << ": " << r.rows << " x " << r.columns << ", " << r.entries
      << (r.is_complex ? " complex" : "") << " entries\n";
  if (!r.right_hand_side.empty()) out << "right side     " << r.right_hand_side << "\n";
  out.flush();
}

inline void print_outcome(std::ostream& out, const report& r) {
  r.result.print_outcome(out << std::setprecision(3));
  out << std::fixed << "time           " << r.load_seconds << " s load, " << r.result.setup_seconds
      << " s set-up, " << r.result.solve_seconds << " s solve" << std::endl;
}

// A file's name may be any bytes, but JSON is UTF-8, so the others become U+FFFD.
inline std::string json_string(const std::string& text) {
  const auto& utf8 = std::use_facet<std::codecvt<char32_t, char, std::mbstate_t>>(std::locale());
  std::ostringstream out;
  out << std::hex << std::setfill('0') << '"';
  for (const char *at = text.data(), *end = at + text.size(); at != end;) {
    std::mbstate_t state{};
    const int length = utf8.length(state, at, end, 1);
    if (length == 0 || static_cast<unsigned char>(*at) < ' ') {
      out << "\\u" << std::setw(4) << (length == 0 ? 0xFFFD : *at);
    } else {
      out << (*at == '"' || *at == '\\' ? "\\" : "") << std::string_view(at, length);
    }
    at += std::max(length, 1);
  }
  return out.str() + '"';
}

inline std::string json_number(double value) {
  std::ostringstream out;
  out << std::setprecision(17) << value;
  return std::isfinite(value) ? out.str() : "null";
}

// It leaves the object open.
inline void print_json_problem(std::ostream& out, const report& r, bool is_solved,
                               const char* status) {
  out << std::boolalpha << "{\"solved\": " << is_solved << ", \"status\": " << json_string(status)
      << ", \"device\": " << json_string(r.device) << ", \"gpu\": " << r.is_on_gpu
      << ", \"ranks\": " << r.ranks << ", \"matrix\": " << json_string(r.source)
      << ", \"rows\": " << r.rows << ", \"columns\": " << r.columns
      << ", \"entries\": " << r.entries << ", \"complex\": " << r.is_complex;
}

inline void print_json(std::ostream& out, const report& r) {
  std::string preconditioner = to_string(r.result.preconditioner);
  std::replace(preconditioner.begin(), preconditioner.end(), '_', '-');  // As --precond spells it.
  print_json_problem(out, r, r.is_solved, to_string(r.result.status));
  out << ", \"right_hand_side\": " << json_string(r.right_hand_side)
      << ", \"solver\": " << json_string(to_string(r.result.method))
      << ", \"preconditioner\": " << json_string(preconditioner)
      << ", \"block_size\": " << r.result.block_size
      << ", \"attempts\": " << r.result.attempts.size() << ", \"tolerance\": " << r.result.tolerance
      << ", \"iterations\": " << r.result.iterations
      << ", \"true_residual\": " << json_number(r.result.relative_residual)
      << ", \"scaled_residual\": " << json_number(r.result.scaled_residual)
      << ", \"error_estimate\": " << json_number(r.result.error_estimate)
      << ", \"null_space_dimension\": " << r.result.null_space_dimension
      << ", \"removed_from_b\": " << json_number(r.result.removed_from_b)
      << ", \"right_hand_sides\": " << r.right_hand_sides
      << ", \"reason\": " << json_string(r.result.reason)
      << ", \"load_seconds\": " << r.load_seconds
      << ", \"setup_seconds\": " << r.result.setup_seconds
      << ", \"solve_seconds\": " << r.result.solve_seconds
      << ", \"error\": " << (r.is_solved ? "null" : json_string(r.advice)) << "}" << std::endl;
}

// One line on the terminal, rewritten ten times a second and erased at the end.
class progress_line {
 public:
  progress_line() = default;
  progress_line(const progress_line&) = delete;
  ~progress_line() {
    if (is_shown_) std::fputs("\r\033[K", stderr);
  }

  void show(std::size_t iteration, double residual) {
    if (since_shown_.seconds() < 0.1) return;
    since_shown_.lap();
    is_shown_ = true;
    std::fprintf(stderr, "\riteration %zu, residual %.2e\033[K", iteration, residual);
  }

 private:
  cusp::detail::stopwatch since_shown_;
  bool is_shown_ = false;
};
