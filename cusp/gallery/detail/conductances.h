// What the gallery's irregular problems are built from, on the host.
#pragma once

#include <cusp/assemble.h>
#include <cusp/csr_matrix.h>
#include <cusp/detail/backend/bits.h>

#include <cmath>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Unlike the standard distributions, it gives the same numbers with every compiler.
class random_numbers {
 public:
  explicit random_numbers(std::uint64_t seed) : state_(mix_bits(seed)) {}

  double uniform() { return std::ldexp(static_cast<double>(mix_bits(++state_) >> 11), -53); }

  std::size_t below(std::size_t limit) { return mix_bits(++state_) % limit; }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(4 * std::acos(0.0) * uniform());
  }

 private:
  std::uint64_t state_;
};

// A matrix as the couplings between its unknowns, and a right-hand side.
template <class I>
class conductances {
 public:
  // `pairs` is about how many there will be for each row.
  conductances(const char* function, std::size_t rows, std::size_t pairs) {
    require_index_range<I>(function, rows, rows, checked_product(function, rows, 2 * pairs + 1));
    diagonal_.resize(rows);
    b.resize(rows);
  }

  // Row i gets weight (x[i] - x[j]).
  void draw(std::size_t i, std::size_t j, double weight) {
    diagonal_[i] += weight;
    add(i, j, -weight);
  }

  void connect(std::size_t i, std::size_t j, double weight) {
    draw(i, j, weight);
    draw(j, i, weight);
  }

  // Puts `weight` at (i, j) and (j, i), and nothing on the diagonal.
  void constrain(std::size_t i, std::size_t j, double weight) {
    add(i, j, weight);
    add(j, i, weight);
  }

  // Connects i to a boundary that is held at `value`.
  void hold(std::size_t i, double weight, double value = 0) {
    diagonal_[i] += weight;
    b[i] += weight * value;
  }

  // An edge of a mesh. An end that is SIZE_MAX lies on a boundary that is held at 0.
  void join(std::size_t i, std::size_t j, double weight) {
    if (larger(i, j) != SIZE_MAX) {
      connect(i, j, weight);
    } else if (i != j) {
      hold(smaller(i, j), weight);
    }
  }

  template <class Matrix, class... Array>
  void deliver(Matrix& A, Array&... right_hand_side) {
    for (std::size_t i = 0; i < diagonal_.size(); ++i) add(i, i, diagonal_[i]);
    csr_matrix<I, double, host_memory> built;
    cusp::assemble(diagonal_.size(), diagonal_.size(), rows_, columns_, values_, built);
    cusp::convert(built, A);
    ((right_hand_side = b), ...);
  }

  array1d<double, host_memory> b;

  // Puts any other entry.
  void add(std::size_t i, std::size_t j, double value) {
    rows_.push_back(static_cast<I>(i));
    columns_.push_back(static_cast<I>(j));
    values_.push_back(value);
  }

 private:
  std::vector<double> diagonal_;
  array1d<I, host_memory> rows_, columns_;
  array1d<double, host_memory> values_;
};

inline void require_cells(const char* function, std::size_t along_an_axis, std::size_t fewest) {
  if (along_an_axis < fewest)
    fail(function, "each side must be at least ", fewest, ", but one is ", along_an_axis);
}

inline void require_positive(const char* function, const char* what, double value) {
  if (!(value > 0) || !std::isfinite(value))
    fail(function, what, " must be positive and finite, but is ", value);
}

CUSP_NAMESPACE_END
