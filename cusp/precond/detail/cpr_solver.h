// The set-up and the application of CPR, on one device and over MPI.
#pragma once

#include <cusp/precond/block_jacobi.h>
#include <cusp/precond/cpr/options.h>
#include <cusp/precond/detail/cells.h>
#include <cusp/precond/detail/local_algebra.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The combination of a cell's equations in which its other unknowns cancel (quasi-IMPES). Its
// largest weight is 1, which keeps the pressure's matrix close to a symmetric one.
template <class V>
struct decouple_cell {
  diagonal_blocks<const V> inverses;
  std::size_t pressure;
  V* weights;

  CUSP_HOST_DEVICE void operator()(std::size_t cell) const {
    const std::size_t first = cell * inverses.size;
    real_t<V> largest = 0;
    for (std::size_t j = 0; j < inverses.size; ++j)
      largest = larger(largest, cusp::abs(inverses(first + pressure, j)));
    for (std::size_t j = 0; j < inverses.size; ++j)
      weights[first + j] = inverses(first + pressure, j) / largest;
  }
};

struct every_nth {
  std::size_t first, stride;
  CUSP_HOST_DEVICE std::size_t operator()(std::ptrdiff_t i) const { return first + i * stride; }
};

template <class V>
struct spread_pressure {
  cell_layout cells;
  const V* pressures;
  V* x;

  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    x[i] = i % cells.size == cells.pressure ? pressures[i / cells.size] : V{};
  }
};

// x += D^-1 (b - product), for the diagonal blocks D.
template <class V>
struct relax_block_row {
  diagonal_blocks<const V> inverses;
  const V *b, *product;
  V* x;

  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    const std::size_t first = i / inverses.size * inverses.size;
    V sum = x[i];
    for (std::size_t j = 0; j < inverses.size; ++j)
      sum += inverses(i, j) * (b[first + j] - product[first + j]);
    x[i] = sum;
  }
};

template <class Algebra, class V = typename Algebra::value_type>
class cpr_solver {
  using I = typename Algebra::index_type;
  using Space = typename Algebra::memory_space;

 public:
  cell_layout cells;

  cpr_solver() = default;

  cpr_solver(const char* function, const Algebra& algebra, const typename Algebra::operand& A,
             const precond::cpr_options& options)
      : cells(layout_of(function, algebra, A, options)),
        rows_(algebra.own_rows(A).num_rows),
        sweeps_(options.sweeps),
        A_(algebra.keep(A)),
        work_(rows_) {
    const auto& context = algebra.context;
    const std::size_t count = rows_ / cells.size;
    inverses_ = inverted_blocks<V, Space>(function, context, algebra.own_block(A), cells.size);
    resize_unfilled(R_, count, rows_, rows_);
    copy_elements(context, tabulated(count + 1, every_nth{0, cells.size}), R_.row_offsets);
    copy_elements(context, positions(rows_), R_.column_indices);
    for_each_index(context, count,
                   decouple_cell<V>{inverses(), cells.pressure, raw_begin(R_.values)});
    const auto P = algebra.adjoint(algebra.from_own_block(selection<I, V, Space>(
        context, rows_, tabulated(count, every_nth{cells.pressure, cells.size}))));
    precond::amg_options of_pressure;
    of_pressure.coarsening = precond::coarsening_kind::classical;
    of_pressure.aggressive_levels = 0;
    multigrid_ = algebra.make_multigrid(
        algebra.product(algebra.from_own_block(R_), algebra.product(A, P)), of_pressure);
  }

  void apply(const Algebra& algebra, const V* b, V* x) const {
    const auto& context = algebra.context;
    auto&& work = work_.take(context);
    V* const spare = raw_begin(work);
    algebra.locally(
        [&] { cusp::multiply(policy_of(context), R_, range{b, rows_}, range{x, R_.num_rows}); });
    algebra.cycle(multigrid_, x, spare);
    algebra.locally([&] { for_each_index(context, rows_, spread_pressure<V>{cells, spare, x}); });
    for (std::size_t sweep = 0; sweep < sweeps_; ++sweep) {
      algebra.multiply(A_, x, spare);
      algebra.locally(
          [&] { for_each_index(context, rows_, relax_block_row<V>{inverses(), b, spare, x}); });
    }
  }

 private:
  static cell_layout layout_of(const char* function, const Algebra& algebra,
                               const typename Algebra::operand& A,
                               const precond::cpr_options& options) {
    const std::size_t size = options.block_size;
    if (options.sweeps == 0) fail(function, "sweeps must be at least 1");
    if (size > 128) fail(function, "the block size must be at most 128, but is ", size);
    if (size != 0) require_block_size(function, algebra.own_rows(A).num_rows, size);
    cell_layout found =
        size != 0 && options.pressure ? cell_layout{} : find_cells(algebra, A, size);
    if (size == 0 && found.size == 0)
      fail(function, "the rows show no cells with one pressure each; give block_size");
    found = {size != 0 ? size : found.size, options.pressure.value_or(found.pressure)};
    if (found.pressure >= found.size)
      fail(function, "a cell has ", found.size, " unknowns, so the pressure cannot be number ",
           found.pressure, " (counting from 0)");
    return found;
  }

  diagonal_blocks<const V> inverses() const { return {raw_cbegin(inverses_), rows_, cells.size}; }

  std::size_t rows_ = 0, sweeps_ = 0;
  typename Algebra::kept_matrix A_;
  array1d<V, Space> inverses_;
  csr_matrix<I, V, Space> R_;  // It takes a residual to that of the pressure's equations.
  typename Algebra::multigrid multigrid_;
  typename Algebra::workspace work_;
};

CUSP_NAMESPACE_END
