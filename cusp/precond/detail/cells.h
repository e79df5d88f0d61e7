// Finds the cells of a model of flow in porous media, and the pressure among a cell's unknowns. The
// pressure is in every flux, and couples two cells alike in both directions. What the flow carries
// couples only upwind.
#pragma once

#include <cusp/precond/amg/detail/statistics.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct cell_layout {
  std::size_t size = 0;  // The unknowns of a cell, or 0 if no cells are seen.
  std::size_t pressure = 0;
};

// The sampled cells that speak for each unknown as the pressure, and those that have neighbours.
struct pressure_votes {
  double for_unknown[largest_detected_block] = {};
  double cells = 0;

  CUSP_HOST_DEVICE pressure_votes operator+(pressure_votes other) const {
    for (std::size_t u = 0; u < largest_detected_block; ++u) other.for_unknown[u] += for_unknown[u];
    other.cells += cells;
    return other;
  }
};

template <class I, class V>
struct vote_of_cell_step {
  raw_rows<I, V> A;
  std::size_t size, stride;

  CUSP_HOST_DEVICE pressure_votes operator()(std::size_t sample) const {
    const std::size_t cell = sample * stride + mix_bits(sample) % stride;
    coupling of_pressure;
    std::size_t pressure = 0;
    std::size_t not_upwind = 0;
    unsigned equations = 0;
    for (std::size_t unknown = 0; unknown < size; ++unknown) {
      const coupling own = coupling_of(cell, unknown);
      equations |= own.equations;
      if (own.equations == 0 || own.asymmetry > 0.6) continue;
      ++not_upwind;
      pressure = unknown;
      of_pressure = own;
    }
    pressure_votes vote;
    vote.cells = equations != 0 ? 1 : 0;
    if (not_upwind == 1 && of_pressure.asymmetry < 0.3 && of_pressure.equations == equations)
      vote.for_unknown[pressure] = 1;
    return vote;
  }

  // Of one unknown of a cell's neighbours.
  struct coupling {
    unsigned equations = 0;  // A bit for each of the cell's equations in which it appears.
    double asymmetry = 0;    // The mean over those, from 0 to 1.
  };

  CUSP_HOST_DEVICE coupling coupling_of(std::size_t cell, std::size_t unknown) const {
    coupling all;
    int count = 0;
    for (std::size_t equation = 0; equation < size; ++equation) {
      const std::size_t row = cell * size + equation;
      if (A.rows[row + 1] - A.rows[row] > 256) continue;
      double difference = 0;
      double moduli = 0;
      for (I k = A.rows[row]; k < A.rows[row + 1]; ++k) {
        const auto column = static_cast<std::size_t>(A.columns[k]);
        if (column % size != unknown || column / size == cell) continue;
        const V mirror = entry_at(A, column - unknown + equation, cell * size + unknown);
        difference += cusp::abs(A.values[k] - mirror);
        moduli += cusp::abs(A.values[k]) + cusp::abs(mirror);
      }
      if (moduli == 0) continue;
      all.equations |= 1U << equation;
      all.asymmetry += (difference / moduli - all.asymmetry) / ++count;
    }
    return all;
  }
};

// It tries only the given size, unless that is 0.
template <class Algebra, class Matrix>
cell_layout find_cells(const Algebra& algebra, const Matrix& matrix, std::size_t given_size = 0) {
  using step = vote_of_cell_step<typename Algebra::index_type, typename Algebra::value_type>;
  const auto& A = algebra.own_block(matrix);
  for (std::size_t size = 2; size <= largest_detected_block; ++size) {
    if ((given_size != 0 && size != given_size) ||
        algebra.sum(static_cast<double>(A.num_rows % size)) != 0)
      continue;
    const std::size_t samples = smaller(A.num_rows / size, few_samples);
    pressure_votes votes;
    if (samples != 0) {
      votes = sum_elements(algebra.context, step{rows_of(A), size, A.num_rows / size / samples},
                           reads(positions(samples)));
    }
    votes = algebra.sum(votes);
    for (std::size_t unknown = 0; unknown < size; ++unknown) {
      if (votes.for_unknown[unknown] > 0.7 * votes.cells) return {size, unknown};
    }
  }
  return {};
}

CUSP_NAMESPACE_END
