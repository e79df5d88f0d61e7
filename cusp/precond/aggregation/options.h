/// \file
/// The options of smoothed aggregation, and what it records of each level.
#pragma once

#include <cusp/array1d.h>
#include <cusp/multilevel/cycle_options.h>

#include <optional>

/// Algebraic multigrid by smoothed aggregation, and the steps of its set-up.
CUSP_NAMESPACE_BEGIN_IN(precond::aggregation)

/// The options of smoothed_aggregation. The defaults suit most problems.
struct options : cycle_options {
  /// A connection counts if it is at least this share of the strongest ones at its ends. Unset, it
  /// is 0.3, and 0 below a level that has none much weaker than that, or for several vectors with a
  /// block size of 1.
  std::optional<double> strength;
  std::size_t block_size = 1;     ///< The unknowns of a node, which are numbered together.
  std::size_t coarse_size = 500;  ///< A level of at most this many rows is the coarsest.
  std::size_t max_levels = 10;    ///< The hierarchy has at most this many levels.
  /// The steps that lower the energy of P within its pattern, after it has been smoothed. They are
  /// for a symmetric matrix with at most 8 near-nullspace vectors, and each costs about a product A
  /// P.
  std::size_t energy_steps = 0;
};

/// What the set-up found on one level.
template <class Matrix>
struct sa_level {
  using index_array = array1d<typename Matrix::index_type,
                              typename Matrix::memory_space>;  ///< An array of indices.
  using value_array =
      array1d<typename Matrix::value_type, typename Matrix::memory_space>;  ///< An array of values.

  Matrix A_;  ///< A coarse level's matrix, if the hierarchy holds it in another format.
  Matrix T;   ///< The tentative prolongator.
  index_array aggregates;     ///< Each node's aggregate, or -1.
  index_array roots;          ///< Each aggregate's first node, and then unused elements.
  value_array B;              ///< The near-nullspace vectors, as a row-major matrix.
  std::size_t num_iters = 1;  ///< The sweeps of a smoother that is made for this level.
  double rho_DinvA = 0;       ///< The spectral radius of D^-1 A, or 0 if it is not known.

  sa_level() = default;  ///< An empty record.

  /// A copy from another memory space.
  template <class Other>
  sa_level(const sa_level<Other>& other)
      : A_(other.A_),
        T(other.T),
        aggregates(other.aggregates),
        roots(other.roots),
        B(other.B),
        num_iters(other.num_iters),
        rho_DinvA(other.rho_DinvA) {}
};

CUSP_NAMESPACE_END
