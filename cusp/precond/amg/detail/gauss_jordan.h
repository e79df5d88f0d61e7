// Gauss-Jordan elimination without pivoting. In a semidefinite matrix, a pivot that is only
// rounding error comes from a null space; its unknown is pinned instead, which keeps the inverse
// definite.
//
// A pivot has the errors of all the rows that were eliminated into it. The *slopes* measure that:
// they are the derivative of what is left of the matrix, as its diagonal is shifted by the gross
// one.
#pragma once

#include <cusp/detail/matrix/csr_rows.h>
#include <cusp/precond/amg/detail/pivoted_inverse.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class V>
struct sloped {
  V value, slope;
};

// The elimination of one column.
template <class V>
class pivot_step {
  using Real = real_t<V>;

 public:
  // `diagonal` is the pivot's element as it was given.
  CUSP_HOST_DEVICE pivot_step(const sloped<V>& pivot, const V& diagonal)
      : slope_(pivot.slope), diagonal_(cusp::abs(diagonal)) {
    const Real noise = rounding_noise<Real>() * cusp::abs(pivot.slope);
    const bool is_pinned = cusp::abs(pivot.value) <= noise;
    noise_ = is_pinned ? noise : 0;
    reciprocal_ = V(1) / (is_pinned ? diagonal : pivot.value);
  }

  // The multiple of the pivot's row that a row gets, from its element in the pivot's column.
  CUSP_HOST_DEVICE sloped<V> factor(const sloped<V>& element, bool is_pivot_row) const {
    const V value = is_pivot_row ? reciprocal_ : -element.value * reciprocal_;
    return {value, -(element.slope + value * slope_) * reciprocal_};
  }

  // Only the slopes below and to the right of the pivot mean anything.
  CUSP_HOST_DEVICE static sloped<V> updated(const sloped<V>& own, const sloped<V>& factor,
                                            const sloped<V>& above, bool is_pivot_row) {
    return {(is_pivot_row ? V{} : own.value) + factor.value * above.value,
            own.slope + (factor.slope * above.value + factor.value * above.slope)};
  }

  // What is left of a semidefinite matrix has no element above the mean of two of the diagonal's,
  // and nothing but rounding error beside a pinned pivot.
  CUSP_HOST_DEVICE bool shows_growth(const V& element, const V& other_diagonal) const {
    using ::cuda::std::sqrt;
    const Real root =
        noise_ == 0 ? 32 * sqrt(diagonal_) : sqrt(larger(noise_, pivot_noise<Real>() * diagonal_));
    return cusp::abs(element) > root * sqrt(cusp::abs(other_diagonal));
  }

 private:
  V slope_, reciprocal_;
  Real diagonal_, noise_;
};

// Inverts a matrix that is stored by rows, and returns false if it needs pivoting. The result may
// be in another array, which then takes the matrix's place.
template <class V>
bool invert_without_pivoting(const cpu_context& context, std::size_t order,
                             scratch<sloped<V>, cpu_context>& matrix, const V* diagonal) {
  const auto above = make_scratch<sloped<V>>(context, order);
  for (std::size_t column = 0; column < order; ++column) {
    std::copy_n(matrix.data() + column * order, order, above.data());
    const pivot_step<V> step(above.data()[column], diagonal[column]);
    for (std::size_t i = column; i < order; ++i) {
      if (step.shows_growth(matrix.data()[i * order + column].value, diagonal[i]) ||
          step.shows_growth(above.data()[i].value, diagonal[i]))
        return false;
    }
    constexpr std::size_t rows_per_chunk = 64;
    context.for_each_chunk(divide_up(order, rows_per_chunk), [&](std::size_t chunk) {
      const std::size_t last = smaller(order, (chunk + 1) * rows_per_chunk);
      for (std::size_t i = chunk * rows_per_chunk; i < last; ++i) {
        sloped<V>* const own = matrix.data() + i * order;
        const sloped<V> factor = step.factor(own[column], i == column);
        const std::size_t first_sloped = i > column ? column : order;
        for (std::size_t j = 0; j < first_sloped; ++j)
          own[j].value = step.updated(own[j], factor, above.data()[j], i == column).value;
        for (std::size_t j = first_sloped; j < order; ++j)
          own[j] = step.updated(own[j], factor, above.data()[j], false);
        own[column] = factor;
      }
    });
  }
  return true;
}

#if CUSP_HAS_KERNELS
constexpr int panel_pivots = 16, panel_parts = 3;

// Eliminates the columns [first, first + panel_pivots). A block holds a tile of the matrix, and
// repeats the work on the pivots' rows and columns that this needs, so blocks never wait for each
// other. A thread has an element of each part: part 0 is the pivots', and the others the tile's.
template <class V>
__global__ __launch_bounds__(panel_pivots* panel_pivots) void eliminate_panel(const sloped<V>* from,
                                                                              sloped<V>* to,
                                                                              const V* diagonal,
                                                                              int order, int first,
                                                                              int* needs_pivoting) {
  constexpr int parts = panel_parts, side = (parts - 1) * panel_pivots;
  __shared__ uninitialized_array<sloped<V>, parts * panel_pivots> across[2], down[2];
  __shared__ uninitialized_array<V, panel_pivots> diagonals;
  await_previous_kernel(next_kernel::ours);
  const int tiles = (order + side - 1) / side;
  const int y = static_cast<int>(threadIdx.x) / panel_pivots;
  const int x = static_cast<int>(threadIdx.x) % panel_pivots;
  const int tile_row = static_cast<int>(blockIdx.x) / tiles;
  const int tile_column = static_cast<int>(blockIdx.x) % tiles;
  const auto index = [&](int tile, int part, int own) {
    return (part == 0 ? first : tile * side + (part - 1) * panel_pivots) + own;
  };
  sloped<V> held[parts][parts];
  CUSP_UNROLL
  for (int e = 0; e < parts * parts; ++e) {
    const int i = index(tile_row, e / parts, y), j = index(tile_column, e % parts, x);
    held[e / parts][e % parts] = i < order && j < order ? from[i * order + j] : sloped<V>{};
  }
  // The blocks on the diagonal look for growth, each in the rows and columns of its tile.
  const int checked = tile_row * side + static_cast<int>(threadIdx.x);
  const bool checks = tile_row == tile_column && threadIdx.x < side && checked < order;
  const V checked_diagonal = checks ? diagonal[checked] : V{};
  if (y == 0 && first + x < order) diagonals[x] = diagonal[first + x];

  for (int p = 0; p < smaller(panel_pivots, order - first); ++p) {
    CUSP_UNROLL
    for (int part = 0; part < parts; ++part) {
      if (y == p) across[p % 2][part * panel_pivots + x] = held[0][part];
      if (x == p) down[p % 2][part * panel_pivots + y] = held[part][0];
    }
    __syncthreads();
    const pivot_step<V> step(across[p % 2][p], diagonals[p]);
    if (checks && checked >= first + p &&
        (step.shows_growth(across[p % 2][panel_pivots + threadIdx.x].value, checked_diagonal) ||
         step.shows_growth(down[p % 2][panel_pivots + threadIdx.x].value, checked_diagonal)))
      *needs_pivoting = 1;
    CUSP_UNROLL
    for (int a = 0; a < parts; ++a) {
      const bool is_pivot_row = index(tile_row, a, y) == first + p;
      const sloped<V> factor = step.factor(down[p % 2][a * panel_pivots + y], is_pivot_row);
      CUSP_UNROLL
      for (int b = 0; b < parts; ++b) {
        held[a][b] = index(tile_column, b, x) == first + p
                         ? factor
                         : step.updated(held[a][b], factor, across[p % 2][b * panel_pivots + x],
                                        is_pivot_row);
      }
    }
  }
  CUSP_UNROLL
  for (int e = parts; e < parts * parts; ++e) {
    const int i = index(tile_row, e / parts, y), j = index(tile_column, e % parts, x);
    if (e % parts != 0 && i < order && j < order) to[i * order + j] = held[e / parts][e % parts];
  }
}

template <class V>
bool invert_without_pivoting(const cuda_context& context, std::size_t order,
                             scratch<sloped<V>, cuda_context>& matrix, const V* diagonal) {
  auto other = make_scratch<sloped<V>>(context, matrix.size());
  const auto needs_pivoting = filled<int>(context, 1, 0);
  const std::size_t tiles = divide_up(order, (panel_parts - 1) * panel_pivots);
  for (std::size_t first = 0; first < order; first += panel_pivots, std::swap(matrix, other)) {
    launch(context, {tiles * tiles, panel_pivots * panel_pivots, start::early}, eliminate_panel<V>,
           matrix.data(), other.data(), diagonal, static_cast<int>(order), static_cast<int>(first),
           needs_pivoting.data());
  }
  return fetch(context, needs_pivoting.data()) == 0;
}
#endif

CUSP_NAMESPACE_END
