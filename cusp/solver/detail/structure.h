// Finds from a few rows how the unknowns are arranged: in nodes, by component, or in cells.
#pragma once

#include <cusp/precond/detail/cells.h>
#include <cusp/solver/detail/facts.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Whether a row fits a vector field whose `count` components follow each other: it reaches the same
// nodes in the other components as in its own, and its entries in each of those cancel.
template <class I, class V>
struct is_of_component_step {
  raw_rows<I, V> A;
  std::size_t count;

  // Returns that, and whether the row has any neighbour.
  CUSP_HOST_DEVICE two_sums<double, double> operator()(std::size_t sample) const {
    const std::size_t nodes = A.num_rows / count;
    const std::size_t row = mix_bits(sample) % A.num_rows;
    const I length = A.rows[row + 1] - A.rows[row];
    if (length < 2 || length > 1024) return {};
    V sums[3] = {};
    double moduli = 0;
    I beside = 0;
    I at_own_nodes = 0;
    for (I k = A.rows[row]; k < A.rows[row + 1]; ++k) {
      const std::size_t column = A.columns[k];
      if (column / nodes == row / nodes) continue;
      sums[column / nodes] += A.values[k];
      moduli += cusp::abs(A.values[k]);
      ++beside;
      if (place_of(A, row, row / nodes * nodes + column % nodes) != I(-1)) ++at_own_nodes;
    }
    const double left = cusp::abs(sums[0]) + cusp::abs(sums[1]) + cusp::abs(sums[2]);
    const bool fits = 4 * beside > length && 3 * at_own_nodes > beside && 10 * left < moduli;
    return {fits ? 1.0 : 0.0, 1};
  }
};

template <class Context, class I, class V>
std::size_t count_components(const Context& context, const raw_rows<I, V>& A) {
  for (const std::size_t count : {3, 2}) {
    if (A.num_rows % count != 0) continue;
    const auto [fitting, all] =
        sum_elements(context, is_of_component_step<I, V>{A, count}, reads(positions(few_samples)));
    if (fitting > 0.7 * all) return count;
  }
  return 1;
}

// All but the fill. See precond/detail/local_algebra.h for the algebra and the matrix.
template <class Algebra, class Matrix>
matrix_structure sample_structure(const Algebra& algebra, const Matrix& A,
                                  const matrix_facts& facts) {
  matrix_structure seen;
  seen.is_known = true;
  if (!facts.is_hermitian) seen.cell_size = find_cells(algebra, A).size;
  if (facts.is_distributed || !facts.has_full_diagonal()) return seen;
  const auto rows = rows_of(algebra.own_rows(A));
  const matrix_statistics found = sample_statistics(algebra.context, rows, few_samples);
  seen.is_like_m_matrix = found.positive_share < 0.05;
  seen.node_size = found.block_size();
  if (seen.node_size == 1 && !seen.is_like_m_matrix)
    seen.node_size = seen.components = count_components(algebra.context, rows);
  return seen;
}

CUSP_NAMESPACE_END
