/// \file
/// What cusp::solver did, and how it ended.
#pragma once

#include <cusp/solver/options.h>
#include <cusp/solver_status.h>

#include <cmath>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>

namespace cusp::detail {

inline void write_json_number(std::ostream& out, double value) {
  std::isfinite(value) ? out << value : out << "null";
}

}  // namespace cusp::detail

namespace cusp {

/// One method's try at one right-hand side.
struct solver_attempt {
  method_kind method = method_kind::automatic;                     ///< The method.
  preconditioner_kind preconditioner = preconditioner_kind::none;  ///< Its preconditioner.
  std::string reason;                                              ///< Why it was chosen.
  std::string error;  ///< Why its set-up failed, if it did. The status is then `breakdown`.
  /// It is `converged` only if the true residual meets the tolerance and `error_estimate` the error
  /// tolerance. With the rows scaled, the residual must also be within 100 times the tolerance or
  /// at the level of rounding.
  solver_status status = solver_status::running;
  std::size_t iterations = 0;      ///< The iterations, of which a direct solve is one.
  double relative_residual = NAN;  ///< The norm of b - A x, computed afresh, over that of b.
  /// The same with each row divided by the sum of its moduli in A. It is NaN if those sums are
  /// within a factor of 10, so that it was not needed.
  double scaled_residual = NAN;
  double setup_seconds = 0;  ///< The time to make the preconditioner or the factors.
  double solve_seconds = 0;  ///< The rest of the time.
  /// The iterations and the relative residual at each check.
  std::vector<std::pair<std::size_t, double>> history;
  /// The norm of the error in x over that of x, as estimated. It includes what rounding A and b to
  /// their type may do, and leaves out the null space of a singular matrix. It is NaN if there is
  /// no estimate, as for a method that failed.
  double error_estimate = NAN;
  /// The unknowns of a node, as multigrid or block Jacobi took them. It is 0 for any other.
  std::size_t block_size = 0;
  /// Whether a square matrix was shown to be singular to working precision. Of a solve's result it
  /// also counts the factorisations that have failed, and the null space.
  bool found_singular = false;

  /// Whether the true residual and the error meet their tolerances.
  bool converged() const { return status == solver_status::converged; }

  /// The method in words, such as "GMRES with ILUT".
  std::string description() const {
    const std::string with = detail::row_of(preconditioner).title;
    return detail::row_of(method).title + (with.empty() ? "" : " with " + with);
  }
};

/// The result of a solve: the attempt that x came from, which is the one that came closest if all
/// failed. Its times are those of all attempts, and the set-up includes what the constructor or
/// update_values did since the last report. Of several right-hand sides it gives the worst.
struct solver_report : solver_attempt {
  double tolerance = 0;                  ///< The relative tolerance that was asked for.
  double error_tolerance = 0;            ///< The same for the error.
  std::size_t null_space_dimension = 0;  ///< The vectors that were projected out of x.
  /// The share of b's norm that lies outside the matrix's range, as far as the null space shows.
  /// A row that is heavier than all those with such a part, as under a penalty, counts as no
  /// heavier.
  double removed_from_b = 0;
  bool rebuilt = false;  ///< Whether a stale set-up or a new pattern made it set up anew.
  std::vector<solver_attempt> attempts;  ///< All that were made, in their order.
  std::vector<solver_attempt> columns;   ///< The result for each right-hand side.

  /// Writes the report for people, a line for each fact.
  void print(std::ostream& out = std::cout) const {
    std::ostringstream text;
    text << std::setprecision(3);
    print_outcome(text);
    text << std::fixed << "time           " << setup_seconds << " s set-up, " << solve_seconds
         << " s solve\n";
    out << text.str() << std::flush;
  }

  /// Writes all that print does but the times, at the stream's precision.
  void print_outcome(std::ostream& out) const {
    for (const solver_attempt& tried : attempts) {
      if (tried.converged() || (tried.status == status && tried.description() == description()))
        continue;
      out << "tried          " << tried.description() << ": ";
      if (!tried.error.empty()) {
        out << tried.error << "\n";
        continue;
      }
      out << tried.status << " after " << tried.iterations << " iterations, at "
          << tried.relative_residual << "\n";
    }
    out << "method         " << description() << (rebuilt ? ", set up anew" : "") << "\n";
    if (block_size != 0) out << "block size     " << block_size << "\n";
    out << "choice         " << reason << "\n"
        << "status         " << status << "\n"
        << "iterations     " << iterations << "\n"
        << "true residual  " << relative_residual << " of |b| (tolerance " << tolerance << ")";
    if (!std::isnan(scaled_residual)) out << ", and " << scaled_residual << " with scaled rows";
    out << "\n";
    if (!std::isnan(error_estimate)) {
      out << "error          about " << error_estimate << " of |x| (tolerance " << error_tolerance
          << ")\n";
    }
    if (null_space_dimension != 0) {
      out << "null space     of dimension " << null_space_dimension << "; " << removed_from_b
          << " of |b| was removed\n";
    }
  }

  /// The report as one JSON object, with the members' names as its keys, `converged` too, and no
  /// `history`. A number that is not finite is null.
  std::string json() const {
    std::ostringstream out;
    out.imbue(std::locale::classic());
    out << std::boolalpha << std::setprecision(17) << "{";
    write_fields(out, *this);
    write_number(out, "tolerance", tolerance);
    write_number(out, "error_tolerance", error_tolerance);
    write_number(out, "removed_from_b", removed_from_b);
    out << ", \"null_space_dimension\": " << null_space_dimension << ", \"rebuilt\": " << rebuilt;
    for (const auto* list : {&attempts, &columns}) {
      out << (list == &attempts ? ", \"attempts\": [" : ", \"columns\": [");
      for (const solver_attempt& one : *list) {
        out << (&one == list->data() ? "{" : ", {");
        write_fields(out, one);
        out << "}";
      }
      out << "]";
    }
    return out.str() + "}";
  }

 private:
  static void write_number(std::ostream& out, const char* key, double value) {
    out << ", \"" << key << "\": ";
    detail::write_json_number(out, value);
  }

  // The texts are the library's own, and have no control characters.
  static void write_fields(std::ostream& out, const solver_attempt& a) {
    out << "\"converged\": " << a.converged()
        << ", \"status\": " << std::quoted(to_string(a.status))
        << ", \"method\": " << std::quoted(to_string(a.method))
        << ", \"preconditioner\": " << std::quoted(to_string(a.preconditioner))
        << ", \"reason\": " << std::quoted(a.reason) << ", \"error\": " << std::quoted(a.error)
        << ", \"iterations\": " << a.iterations << ", \"block_size\": " << a.block_size
        << ", \"found_singular\": " << a.found_singular;
    write_number(out, "relative_residual", a.relative_residual);
    write_number(out, "scaled_residual", a.scaled_residual);
    write_number(out, "error_estimate", a.error_estimate);
    write_number(out, "setup_seconds", a.setup_seconds);
    write_number(out, "solve_seconds", a.solve_seconds);
  }
};

/// Writes the report as solver_report::print does.
inline std::ostream& operator<<(std::ostream& out, const solver_report& report) {
  report.print(out);
  return out;
}

}  // namespace cusp
