// What the methods and preconditioners cost, in the seconds of a model machine: one core of a
// server, or an H100. The plan compares only these, so it reads no clock, and chooses alike on any
// number of threads. docs/architecture.md says how the constants were fitted.
#pragma once

#include <cusp/solver/detail/facts.h>

namespace cusp::detail {

// For a method, `application` is one iteration without its preconditioner.
struct price {
  double set_up = 0;  // Infinity says that it does not suit the matrix.
  double application = 0;
  double iterations = 1000;  // To 1e-8, on the matrices that it is first tried on.

  bool is_refused() const { return set_up == HUGE_VAL; }
  double expected_seconds() const { return set_up + iterations * application; }
};

constexpr price refused{HUGE_VAL};

// Work that streams through so many values.
inline double stream_seconds(const matrix_facts& A, double values) {
  return (A.is_on_gpu ? 2e-12 : 1e-9) * (A.is_complex ? 2 : 1) * values;
}

// An iteration of CG with Jacobi, without its launches.
inline double pass_seconds(const matrix_facts& A) {
  return stream_seconds(A, static_cast<double>(A.entries + 6 * A.rows));
}

// A preconditioner that takes so many passes, and on the GPU so many multigrid hierarchies and
// cycles, whose launches and waits take a fixed time.
inline price in_passes(const matrix_facts& A, double to_set_up, double to_apply, double hierarchies,
                       double cycles, double iterations) {
  return {to_set_up * pass_seconds(A) + (A.is_on_gpu ? 4e-3 : 1e-3) * hierarchies,
          to_apply * pass_seconds(A) + (A.is_on_gpu ? 1e-4 : 0) * cycles, iterations};
}

// For what is only ever asked for by name, or keeps to a limit by itself.
inline price cost_of_nothing(const matrix_facts&) {
  return {};
}

inline price cost_of_one_product(const matrix_facts& A) {
  return {0, pass_seconds(A) + (A.is_on_gpu ? 9e-6 : 0)};
}

inline price cost_of_two_products(const matrix_facts& A) {
  return {0, 2 * cost_of_one_product(A).application};
}

inline price cost_of_gmres(const matrix_facts& A) {
  return {0, pass_seconds(A) + stream_seconds(A, 40.0 * static_cast<double>(A.rows)) +
                 (A.is_on_gpu ? 3e-5 : 0)};
}

inline price cost_of_jacobi(const matrix_facts& A) {
  return A.has_full_diagonal() ? price{} : refused;
}

inline price cost_of_multigrid(const matrix_facts& A) {
  if (!A.has_full_diagonal()) return refused;
  const matrix_structure& seen = A.structure;
  if (seen.node_size > 1) {
    // With no rotations to keep, it is slow on a slender body.
    const double slenderness = larger(1.0, seen.fill.elongation / 3);
    return A.has_modes ? in_passes(A, 350, 5, 2, 1.5, 20)
                       : in_passes(A, 700, 5, 2, 1.5, 22 * slenderness * slenderness);
  }
  if (seen.is_like_m_matrix) return in_passes(A, 70, 3, 1, 1, A.is_hermitian ? 20 : 15);
  // Where a constant is far from the null space, as on a plate, it has little to go by.
  return in_passes(A, 200, 5, 1, 1, A.deficient > 0.1 * A.coupled() ? 150 : 25);
}

inline price cost_of_field_split(const matrix_facts& A) {
  if (!A.has_fields && !A.is_like_saddle_point()) return refused;
  return A.is_hermitian ? in_passes(A, 110, 4, 1.2, 1.2, 40) : in_passes(A, 130, 5, 5, 5, 50);
}

inline price cost_of_cpr(const matrix_facts& A) {
  return A.structure.cell_size == 0 ? refused : in_passes(A, 70, 8, 1.2, 1.5, 25);
}

inline price cost_of_auxiliary_space(const matrix_facts& A) {
  return A.has_gradient && A.has_full_diagonal() ? in_passes(A, 220, 9, 1.8, 2.5, 18) : refused;
}

inline price cost_of_ilut(const matrix_facts& A) {
  const auto entries = static_cast<double>(A.entries);
  return {2e-6 * entries, 20 * pass_seconds(A) + (A.is_on_gpu ? 3e-3 : 0), 150};
}

// The limit of a factorisation that the user has neither asked for nor limited.
inline double most_chosen_operations(const matrix_facts& A) {
  return A.is_on_gpu ? 2e15 : 5e13;
}

// The parts of a direct solver's time.
struct factor_price {
  double analysis = 0, factorization = 0, solve = 0;
  double operations = 0;

  // The estimate may be far too high for a matrix that is no mesh, so there only the analysis
  // tells, and this is the price if that finds little fill.
  explicit factor_price(const matrix_facts& A) {
    const fill_estimate& fill = A.structure.fill;
    const auto rows = static_cast<double>(A.rows);
    const double size = static_cast<double>(A.entries) + 10 * rows;
    const double share = fill.is_mesh ? 1 : smaller(1.0, 3000 * size / (fill.operations + 1));
    const double sides = A.is_hermitian ? 1 : 2;
    const double entries = sides * fill.entries * std::pow(share, 2.0 / 3);
    const double width = A.is_complex ? 2 : 1;
    operations = share * fill.operations * (A.is_complex ? 4 : sides);
    // The host dissects where minimum degree, which does worse than this estimate, leaves much
    // work. It takes a node as one vertex.
    const bool dissects = share * fill.operations > (rows > 30000 ? 500 : 1000) * size;
    const bool has_nodes = A.structure.node_size > 1 && A.structure.components == 1;
    analysis = (!dissects ? 50e-9 : has_nodes ? 90e-9 : 220e-9) * size;
    factorization = operations / 35e9 + width * 12e-9 * (entries + size);
    solve = width * (1.1e-9 * entries + 200e-9 * rows);
    if (!A.is_on_gpu) {
      // Small factors stay in the cache.
      if (entries < 3e5) {
        for (double* part : {&analysis, &factorization, &solve}) *part /= 2;
      }
      return;
    }
    analysis =
        rows >= 8000 && fill.is_mesh ? 4.5e-3 + 60e-9 * rows + 7e-10 * size : analysis / 2 + 1e-3;
    // The matching of a weak diagonal that no saddle point explains is on the host.
    if (A.structure.cell_size != 0) analysis += 12e-9 * size;
    factorization = 2.5e-3 + operations / 17e12 + 4e-10 * size;
    solve = 5e-4 + width * 1e-11 * entries + 2e-9 * rows;
  }

  // With the solves that estimate the error.
  double of_new_values() const { return factorization + 2 * solve; }
  double whole() const { return analysis + of_new_values(); }
};

inline price cost_of_factors(const matrix_facts& A) {
  const factor_price parts(A);
  return {parts.whole(), parts.solve, 1};
}

// Its coarsest level has about a 27th of the rows, and thicker separators. That of a graph
// that is no mesh would be dense.
inline price cost_of_shifted_multigrid(const matrix_facts& A) {
  const matrix_structure& seen = A.structure;
  if (!A.has_full_diagonal() || seen.node_size > 1 || (seen.is_known && !seen.fill.is_mesh))
    return refused;
  const factor_price fine(A);
  const price own = in_passes(A, 60, 4, 1, 6, 1.5 * std::cbrt(static_cast<double>(A.rows)));
  return {own.set_up + fine.whole() / (A.is_on_gpu ? 6 : 20), own.application + fine.solve / 20,
          own.iterations};
}

inline double dense_qr_operations(std::size_t rows, std::size_t columns) {
  return 6.0 * static_cast<double>(rows) * static_cast<double>(columns) *
         static_cast<double>(smaller(rows, columns));
}

inline price cost_of_dense_qr(const matrix_facts& A) {
  const double operations = dense_qr_operations(A.rows, A.columns);
  return operations > 3e11 ? refused : price{operations / 2e9, 0, 1};
}

}  // namespace cusp::detail
