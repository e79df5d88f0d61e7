// What the plan knows of a system.
#pragma once

#include <cusp/detail/basics.h>

#include <cmath>

namespace cusp::detail {

enum class equation_kind : std::uint8_t {
  positive,  // The first three go by the diagonal entry.
  negative,
  zero,
  fixed,  // The diagonal dwarfs the rest, as in an identity row or under a penalty.
  empty
};

// The sums over a matrix's rows.
struct matrix_census {
  double of_kind[5] = {};
  double balanced = 0;   // The rows that sum to zero within rounding.
  double anchored = 0;   // Those whose sum is a notable part of their diagonal, as beside a wall.
  double deficient = 0;  // Those whose sum has the other sign than their diagonal, as in Helmholtz.
  double scattered = 0;  // Those in which one entry, taken at random, is far from the diagonal.
  double log_slack = 0;  // Of log2(row sum / diagonal), which is taken to be from -40 to 0.
  double norms = 0;      // Of the rows' 1-norms.
  double sums = 0;       // Of the moduli of their sums.
  double least_norm = HUGE_VAL;  // Of a row that is not empty.
  double largest_norm = 0;
  first_found not_finite;

  CUSP_HOST_DEVICE matrix_census operator+(matrix_census other) const {
    for (int kind = 0; kind < 5; ++kind) other.of_kind[kind] += of_kind[kind];
    other.balanced += balanced;
    other.anchored += anchored;
    other.deficient += deficient;
    other.scattered += scattered;
    other.log_slack += log_slack;
    other.norms += norms;
    other.sums += sums;
    other.least_norm = smaller(least_norm, other.least_norm);
    other.largest_norm = larger(largest_norm, other.largest_norm);
    other.not_finite = not_finite + other.not_finite;
    return other;
  }

  double count(equation_kind kind) const { return of_kind[static_cast<int>(kind)]; }
  // The rows that are coupled to others.
  double coupled() const {
    return count(equation_kind::positive) + count(equation_kind::negative) +
           count(equation_kind::zero);
  }
  equation_kind usual_sign() const {
    return count(equation_kind::negative) > count(equation_kind::positive)
               ? equation_kind::negative
               : equation_kind::positive;
  }
  // The rows whose diagonal is zero or has the rarer sign, as a saddle point's constraints do.
  double constraints() const { return coupled() - count(usual_sign()); }
  bool is_like_saddle_point() const { return constraints() != 0 && 2 * constraints() <= coupled(); }
  bool has_even_rows() const { return largest_norm <= 10 * least_norm; }
};

// Of one triangular factor, in real arithmetic; see fill_estimate.h.
struct fill_estimate {
  double operations = 0, entries = 0;
  double radius = 0;      // The steps in which a search reaches half of the rows.
  double elongation = 1;  // That over the steps to a 16th: 2 in a cube, 3 in a square, 8 in a rod.
  bool is_mesh = false;   // Otherwise the first two may be far too high.
};

// What is found only once the plan needs it; see structure.h.
struct matrix_structure {
  bool is_known = false;
  bool is_like_m_matrix = true;
  std::size_t node_size = 1;
  std::size_t components = 1;  // It is the node's size if each component's unknowns are adjacent.
  std::size_t cell_size = 0;   // For flow in porous media.
  fill_estimate fill;
};

struct matrix_facts : matrix_census {
  std::size_t rows = 0, columns = 0, entries = 0;
  bool is_hermitian = false;  // Apart from the fixed rows and their columns.
  bool has_null_space = false;
  bool has_given_null_space = false;
  bool may_have_uneven_columns = true;  // Only a matrix that is not square is examined for that.
  bool is_complex = false;
  bool is_on_gpu = false;
  bool is_distributed = false;

  // The census is then that of the matrix to precondition from, with the operator's norms.
  bool is_matrix_free = false;
  bool has_entries = true;  // Its own, or those of a matrix to precondition from.
  bool has_adjoint = true;  // Of the operator, and of the user's preconditioner.
  bool has_user_preconditioner = false;
  bool is_user_preconditioner_hermitian = false;
  bool has_fields = false;  // The hint names several, which do not take turns as a node's do.
  bool has_modes = false;
  bool has_gradient = false;
  matrix_structure structure = {};

  bool is_square() const { return rows == columns; }
  bool has_full_diagonal() const { return count(equation_kind::zero) == 0; }
  double mean_norm() const {
    return norms / (static_cast<double>(rows) - count(equation_kind::empty));
  }
};

}  // namespace cusp::detail
