// What cusp-solve prints, for people and for scripts.
#pragma once

#include <cmath>
#include <cstdio>
#include <iomanip>
#include <locale>
#include <map>
#include <ostream>
#include <sstream>

#include "problem.h"
#include "stopwatch.h"

struct report {
  std::string device, source, right_hand_side, reason, advice;
  bool is_on_gpu = false, is_complex = false;
  std::size_t rows = 0, columns = 0, entries = 0;
  int ranks = 1;
  double load_seconds = 0;
  settings wanted;
  std::vector<outcome> attempts;
  outcome result;  // The attempt that solved the system, or else the one that came closest.
};

inline std::string in_words(const method& how) {
  static const std::map<std::string, std::string> words{{"cg", "conjugate gradients"},
                                                        {"cr", "conjugate residuals"},
                                                        {"minres", "MINRES"},
                                                        {"bicg", "BiCG"},
                                                        {"bicgstab", "BiCGStab"},
                                                        {"gmres", "GMRES"},
                                                        {"lsqr", "LSQR"},
                                                        {"jacobi", "Jacobi"},
                                                        {"block-jacobi", "block Jacobi"},
                                                        {"chebyshev", "Chebyshev"},
                                                        {"ilu0", "ILU(0)"},
                                                        {"ic0", "IC(0)"},
                                                        {"ainv", "AINV"},
                                                        {"amg", "AMG"}};
  return words.at(how.solver) + (how.precond == "none" ? "" : " with " + words.at(how.precond));
}

inline void print_problem(std::ostream& out, const report& r) {
  out << "device         " << r.device << "\n"
      << "matrix         " << r.source << ": " << r.rows << " x " << r.columns << ", " << r.entries
      << (r.is_complex ? " complex" : "") << " entries\n"
      << "right side     " << r.right_hand_side << std::endl;
  if (!r.reason.empty()) out << "choice         " << r.reason << std::endl;
}

inline void print_failed_attempt(std::ostream& out, const outcome& attempt) {
  out << std::setprecision(3) << "tried          " << in_words(attempt.how) << ": "
      << attempt.status << " after " << attempt.iterations << " iterations, at "
      << attempt.relative_residual << std::endl;
}

inline void print_outcome(std::ostream& out, const report& r) {
  out << std::setprecision(3) << "method         " << in_words(r.result.how) << "\n"
      << "status         " << r.result.status << "\n"
      << "iterations     " << r.result.iterations << "\n"
      << "true residual  " << r.result.relative_residual << " of |b| (tolerance "
      << r.wanted.tolerance << ")\n"
      << std::fixed << "time           " << r.load_seconds << " s load, " << r.result.setup_seconds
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

inline void print_json(std::ostream& out, const report& r) {
  std::ostringstream residual;
  residual << std::setprecision(17) << r.result.relative_residual;
  out << std::boolalpha << "{\"solved\": " << r.result.is_solved
      << ", \"status\": " << json_string(r.result.status)
      << ", \"device\": " << json_string(r.device) << ", \"gpu\": " << r.is_on_gpu
      << ", \"ranks\": " << r.ranks << ", \"matrix\": " << json_string(r.source)
      << ", \"rows\": " << r.rows << ", \"columns\": " << r.columns
      << ", \"entries\": " << r.entries << ", \"complex\": " << r.is_complex
      << ", \"right_hand_side\": " << json_string(r.right_hand_side)
      << ", \"solver\": " << json_string(r.result.how.solver)
      << ", \"preconditioner\": " << json_string(r.result.how.precond)
      << ", \"attempts\": " << r.attempts.size() << ", \"tolerance\": " << r.wanted.tolerance
      << ", \"iterations\": " << r.result.iterations << ", \"true_residual\": "
      << (std::isfinite(r.result.relative_residual) ? residual.str() : "null")
      << ", \"load_seconds\": " << r.load_seconds
      << ", \"setup_seconds\": " << r.result.setup_seconds
      << ", \"solve_seconds\": " << r.result.solve_seconds
      << ", \"error\": " << (r.result.is_solved ? "null" : json_string(r.advice)) << "}"
      << std::endl;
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
  stopwatch since_shown_;
  bool is_shown_ = false;
};
