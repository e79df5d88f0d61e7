// What a matrix is like, and which methods to try on it.
#pragma once

#include <cusp/complex.h>

#include <algorithm>
#include <sstream>

#include "problem.h"

// Each text names the first such entry, counting from 1 as the file does; it is empty if none is
// seen.
struct matrix_facts {
  bool is_square = true, has_full_diagonal = true, is_large_diffusion = false;
  std::string not_finite, not_hermitian, not_positive;
};

// The matrix's rows are sorted.
template <class Matrix>
matrix_facts examine(const Matrix& A) {
  using V = typename Matrix::value_type;
  const auto entry = [&](int row, int column) {
    const auto first = A.column_indices.begin(), last = first + A.row_offsets[row + 1];
    const auto found = std::lower_bound(first + A.row_offsets[row], last, column);
    return found != last && *found == column ? A.values[found - first] : V{};
  };
  const auto note = [](std::string& text, const auto&... parts) {
    if (!text.empty()) return;
    std::ostringstream out;
    out.precision(9);
    (out << ... << parts);
    text = out.str();
  };
  matrix_facts facts;
  facts.is_square = A.num_rows == A.num_cols;
  std::size_t balanced_rows = 0;
  for (int row = 0; row < static_cast<int>(A.num_rows); ++row) {
    const V diagonal = entry(row, row);
    facts.has_full_diagonal &= diagonal != V{};
    if (cusp::complex<double>(diagonal).real() <= 0)
      note(facts.not_positive, "the matrix is not positive definite: diagonal entry ", row + 1,
           " is ", diagonal);
    V sum{};
    for (int k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      const int column = A.column_indices[k];
      const V value = A.values[k], mirror = facts.is_square ? entry(column, row) : value;
      sum += value;
      if (!std::isfinite(cusp::abs(value)))
        note(facts.not_finite, "entry (", row + 1, ",", column + 1, ") is ", value);
      if (cusp::abs(value - cusp::conj(mirror)) >
          1e-7 * std::max(cusp::abs(value), cusp::abs(diagonal))) {
        note(facts.not_hermitian, "the matrix is not ",
             std::is_same_v<V, double> ? "symmetric" : "Hermitian", ": entry (", row + 1, ",",
             column + 1, ") is ", value, " but (", column + 1, ",", row + 1, ") is ", mirror);
      }
    }
    if (cusp::abs(sum) <= 0.01 * cusp::abs(diagonal)) ++balanced_rows;
  }
  // Multigrid's default assumes that a constant vector is nearly in the null space.
  facts.is_large_diffusion = A.num_rows >= 50000 && 2 * balanced_rows > A.num_rows;
  return facts;
}

inline bool needs_hermitian(const std::string& solver) {
  return solver == "cg" || solver == "cr" || solver == "minres";
}

struct choice {
  std::vector<method> methods;  // To be tried in turn.
  std::string reason;           // Empty if nothing was left to choose.
};

inline choice methods_for(const matrix_facts& facts) {
  if (!facts.is_square) return {{{"lsqr", "none"}}, "the matrix is not square"};
  choice c{{}, "the matrix is not symmetric"};
  const auto add = [&](std::initializer_list<method> more) {
    c.methods.insert(c.methods.end(), more);
  };
  if (facts.not_hermitian.empty() && facts.not_positive.empty()) {
    c.reason = "the matrix is symmetric with a positive diagonal";
    if (facts.is_large_diffusion)
      add({{"cg", "amg"}}), c.reason += ", and is large with rows that sum to about zero";
    add({{"cg", "jacobi"}, {"minres", "jacobi"}, {"cg", "none"}});
  } else if (facts.not_hermitian.empty()) {
    c.reason = "the matrix is symmetric but not positive definite";
  }
  if (facts.not_hermitian.empty()) add({{"minres", "none"}});
  if (facts.has_full_diagonal)
    add({{"bicgstab", "ilu0"}, {"gmres", "ilu0"}, {"bicgstab", "jacobi"}, {"gmres", "jacobi"}});
  add({{"bicgstab", "none"}, {"gmres", "none"}, {"lsqr", "none"}});
  return c;
}

// An empty name in `given` is left to choose.
inline choice choose(const matrix_facts& facts, const method& given) {
  if (!given.solver.empty() && !given.precond.empty()) return {{given}, ""};
  choice c = methods_for(facts);
  if (!given.solver.empty()) {
    const bool takes_jacobi =
        facts.is_square && given.solver != "lsqr" &&
        (needs_hermitian(given.solver) ? facts.not_positive.empty() : facts.has_full_diagonal);
    const auto usual = std::find_if(c.methods.begin(), c.methods.end(),
                                    [&](const method& m) { return m.solver == given.solver; });
    c.methods = {usual != c.methods.end() ? *usual
                                          : method{given.solver, takes_jacobi ? "jacobi" : "none"}};
  } else if (!given.precond.empty()) {
    std::vector<method> distinct;
    for (const method& m : c.methods) {
      const auto is_same = [&](const method& other) { return other.solver == m.solver; };
      const bool suits = m.solver != "lsqr" || given.precond == "none" || !facts.is_square;
      if (suits && std::none_of(distinct.begin(), distinct.end(), is_same))
        distinct.push_back({m.solver, given.precond});
    }
    c.methods = distinct;
  }
  return c;
}
