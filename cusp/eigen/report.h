/// \file
/// What cusp::eigen::solve did, and how it ended.
#pragma once

#include <cusp/eigen/options.h>
#include <cusp/solver/report.h>

namespace cusp::eigen {

/// The result of an eigenproblem, beside its values and vectors.
struct report {
  /// It is `converged` only if every true residual meets the tolerance, and no pair is known or
  /// suspected to be missing.
  solver_status status = solver_status::running;
  /// Whether the inertia of factors has shown that no wanted eigenvalue was missed.
  bool is_count_proved = false;
  /// For each pair, the norm of K x - lambda M x over that of M x. For a `float` matrix it is taken
  /// before the pair is rounded. For a singular triplet it is the root mean square of the norms of
  /// A v - sigma u and A^H u - sigma v.
  std::vector<double> residuals;
  double tolerance = 0;                         ///< The relative tolerance that they were held to.
  method_kind method = method_kind::automatic;  ///< The last method that ran.
  preconditioner_kind preconditioner = preconditioner_kind::none;  ///< LOBPCG's, if it ran.
  std::string reason;                                              ///< Why it was chosen.
  std::size_t iterations = 0;      ///< Those of LOBPCG and the restarts of the other methods.
  std::size_t products = 0;        ///< The vectors that they multiplied or solved for.
  std::size_t factorizations = 0;  ///< Of shifted matrices, for solves and for counts.
  double seconds = 0;              ///< The whole time.
  /// For each iteration of LOBPCG, each pair's value and residual, the outermost first.
  std::vector<std::vector<std::pair<double, double>>> history;

  /// Whether the status is `converged`.
  bool converged() const { return status == solver_status::converged; }

  /// The method in words, such as "LOBPCG with multigrid".
  std::string description() const {
    constexpr const char* titles[] = {"none", "Lanczos", "LOBPCG", "shift-invert", "Krylov-Schur"};
    const std::string with =
        method == method_kind::lobpcg ? cusp::detail::row_of(preconditioner).title : "";
    return titles[static_cast<int>(method)] + (with.empty() ? "" : " with " + with);
  }

  /// Writes the report for people, a line for each fact.
  void print(std::ostream& out = std::cout) const {
    std::ostringstream text;
    text << "method         " << description() << "\n"
         << "choice         " << reason << "\n"
         << "status         " << status << "\n"
         << "found          " << residuals.size()
         << (is_count_proved ? ", and inertia proves that none was missed\n"
                             : ", with no proof that none was missed\n")
         << "work           " << iterations << " iterations, " << products << " products, "
         << factorizations << " factorisations\n"
         << "time           " << std::fixed << std::setprecision(3) << seconds << " s\n";
    out << text.str() << std::flush;
  }

  /// The report as one JSON object, with the members' names as its keys, and `converged` too. A
  /// number that is not finite is null.
  std::string json() const {
    std::ostringstream out;
    out.imbue(std::locale::classic());
    const auto number = [&](double value) { cusp::detail::write_json_number(out, value); };
    const auto list = [&](const auto& items, auto write) {
      out << "[";
      for (const auto& item : items) {
        if (&item != items.data()) out << ", ";
        write(item);
      }
      out << "]";
    };
    out << std::boolalpha << std::setprecision(17) << "{\"converged\": " << converged()
        << ", \"status\": " << std::quoted(cusp::to_string(status))
        << ", \"is_count_proved\": " << is_count_proved
        << ", \"method\": " << std::quoted(to_string(method))
        << ", \"preconditioner\": " << std::quoted(cusp::to_string(preconditioner))
        << ", \"reason\": " << std::quoted(reason) << ", \"iterations\": " << iterations
        << ", \"products\": " << products << ", \"factorizations\": " << factorizations
        << ", \"seconds\": " << seconds << ", \"tolerance\": " << tolerance << ", \"residuals\": ";
    list(residuals, number);
    out << ", \"history\": ";
    list(history, [&](const auto& pairs) {
      list(pairs, [&](const auto& pair) { list(std::array{pair.first, pair.second}, number); });
    });
    return out.str() + "}";
  }
};

/// Writes the report as report::print does.
inline std::ostream& operator<<(std::ostream& out, const report& result) {
  result.print(out);
  return out;
}

}  // namespace cusp::eigen
