/// \file
/// Matrices of a constant stencil on a regular grid.
#pragma once

#include <cusp/csr_matrix.h>
#include <cusp/detail/backend/scan.h>
#include <cusp/row_share.h>

#include <thrust/tuple.h>

#include <algorithm>
#include <array>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class V, std::size_t Dimensions>
struct stencil_point {
  std::int64_t step[Dimensions];
  V weight;
  std::int64_t column_offset = 0;
};

template <class I, class V, std::size_t Dimensions>
struct stencil_rows {
  const stencil_point<V, Dimensions>* points;
  std::size_t point_count, first_row, rows;
  std::int64_t extent[Dimensions];
  I* offsets;  // The row offsets, or null for DIA.
  I* columns;  // Null while the rows are being counted.
  V* values;

  // Calls visit(p) for each point of the stencil that is inside the grid.
  template <class Visit>
  CUSP_HOST_DEVICE void for_each_point(std::size_t row, Visit visit) const {
    std::int64_t at[Dimensions];
    auto rest = static_cast<std::int64_t>(first_row + row);
    for (std::size_t d = 0; d < Dimensions; ++d) {
      at[d] = rest % extent[d];
      rest /= extent[d];
    }
    for (std::size_t p = 0; p < point_count; ++p) {
      bool is_inside = true;
      for (std::size_t d = 0; d < Dimensions; ++d) {
        is_inside &= at[d] + points[p].step[d] >= 0 && at[d] + points[p].step[d] < extent[d];
      }
      if (is_inside) visit(p);
    }
  }

  CUSP_HOST_DEVICE void operator()(std::size_t row) const {
    if (offsets == nullptr)
      return for_each_point(row, [&](std::size_t p) { values[p * rows + row] = points[p].weight; });
    I k = columns == nullptr ? 0 : offsets[row];
    for_each_point(row, [&](std::size_t p) {
      if (columns != nullptr) {
        columns[k] =
            static_cast<I>(static_cast<std::int64_t>(first_row + row) + points[p].column_offset);
        values[k] = points[p].weight;
      }
      ++k;
    });
    if (columns == nullptr) offsets[row] = k;
  }
};

template <class Matrix, class V, std::size_t Dimensions>
void build_stencil_rows(const char* function, Matrix& A, std::uint64_t rows, row_span wanted,
                        std::vector<stencil_point<V, Dimensions>> points,
                        const std::array<std::size_t, Dimensions>& extents) {
  using I = typename Matrix::index_type;
  using point = stencil_point<V, Dimensions>;
  points.erase(
      std::remove_if(points.begin(), points.end(), [](const point& p) { return p.weight == V{}; }),
      points.end());
  std::uint64_t entries = 0;
  require_index_range<I>(function, rows, rows, 0);
  for (point& p : points) {
    std::uint64_t stride = 1, uses = 1;
    for (std::size_t d = 0; d < Dimensions; stride *= extents[d++]) {
      p.column_offset += p.step[d] * static_cast<std::int64_t>(stride);
      uses *= extents[d] - smaller<std::uint64_t>(extents[d], std::abs(p.step[d]));
    }
    entries += uses;
  }
  require_index_range<I>(function, wanted.count, rows,
                         smaller<std::uint64_t>(entries, wanted.count * points.size()));
  std::stable_sort(points.begin(), points.end(), [](const point& a, const point& b) {
    return a.column_offset < b.column_offset;
  });

  const auto context = context_beside<Matrix>(default_policy<Matrix>{});
  const auto staged_points = make_scratch<point>(context, points.size());
  context.transfer(staged_points.data(), points.data(), points.size() * sizeof(point));
  stencil_rows<I, V, Dimensions> fill{staged_points.data(),
                                      points.size(),
                                      wanted.first,
                                      wanted.count,
                                      {},
                                      nullptr,
                                      nullptr,
                                      nullptr};
  std::copy(extents.begin(), extents.end(), fill.extent);
  if constexpr (has_format<Matrix, dia_format>) {
    typename Matrix::container built(rows, rows, entries, points.size(), 1);
    std::vector<I> offsets(points.size());
    for (std::size_t p = 0; p < points.size(); ++p)
      offsets[p] = static_cast<I>(points[p].column_offset);
    built.diagonal_offsets = offsets;
    fill.values = raw_begin(built.values.values);
    for_each_index(context, rows, fill);
    deliver(built, A);
  } else {
    csr_matrix<I, V, space_t<Matrix>> built(wanted.count, rows, 0);
    fill.offsets = raw_begin(built.row_offsets);
    for_each_index(context, wanted.count, fill);
    exclusive_sum(context, fill.offsets, wanted.count + 1);
    built.resize(wanted.count, rows, fetch(context, fill.offsets + wanted.count));
    fill.columns = raw_begin(built.column_indices);
    fill.values = raw_begin(built.values);
    if (built.num_entries != 0) for_each_index(context, wanted.count, fill);
    deliver(built, A);
  }
}

template <class Matrix, class V, std::size_t Dimensions>
void build_stencil_matrix(const char* function, Matrix& A,
                          const std::vector<stencil_point<V, Dimensions>>& points,
                          const std::array<std::size_t, Dimensions>& extents) {
  std::uint64_t rows = 1;
  for (const std::size_t extent : extents) rows = checked_product(function, rows, extent);
  with_wanted_rows(A, rows, [&](auto& target, row_span wanted) {
    static_assert(std::is_same_v<decltype(target), Matrix&> || !has_format<Matrix, dia_format>,
                  "a share of a stencil's rows cannot be DIA");
    build_stencil_rows(function, target, rows, wanted, points, extents);
  });
}

// `centre` in the middle, and `neighbour` at each point that differs from it by 1 along at most
// `most_axes` axes.
template <class Matrix, std::size_t Dimensions>
void build_box_stencil(const char* function, Matrix& A, int centre, int neighbour, int most_axes,
                       const std::array<std::size_t, Dimensions>& extents) {
  using V = value_t<Matrix>;
  std::vector<stencil_point<V, Dimensions>> points;
  for (int code = 0; code < (Dimensions == 2 ? 9 : 27); ++code) {
    stencil_point<V, Dimensions> p{};
    int axes = 0, rest = code;
    for (std::int64_t& step : p.step) {
      step = rest % 3 - 1;
      rest /= 3;
      axes += step != 0 ? 1 : 0;
    }
    p.weight = static_cast<V>(static_cast<real_t<V>>(axes == 0 ? centre : neighbour));
    if (axes <= most_axes) points.push_back(p);
  }
  build_stencil_matrix(function, A, points, extents);
}

template <class Matrix, class Stencil, class Grid, std::size_t... Axes>
void build_from_tuples(Matrix& A, const Stencil& stencil, const Grid& grid,
                       std::index_sequence<Axes...>) {
  using V = value_t<Matrix>;
  std::vector<stencil_point<V, sizeof...(Axes)>> points;
  for (const auto& p : array1d<value_t<Stencil>, host_memory>(stencil)) {
    points.push_back({{static_cast<std::int64_t>(thrust::get<Axes>(thrust::get<0>(p)))...},
                      static_cast<V>(thrust::get<1>(p))});
  }
  build_stencil_matrix("cusp::gallery::generate_matrix_from_stencil", A, points,
                       {static_cast<std::size_t>(thrust::get<Axes>(grid))...});
}

CUSP_NAMESPACE_END

/// Model problems. Point (x, y, z) of an m x n x k grid is row x + m y + m n z. Neighbours outside
/// the grid are dropped, columns ascend, and zeros are not stored. A matrix is built in its own
/// memory space; one that its index type cannot hold throws invalid_input_exception at once. The
/// Poisson matrices and generate_matrix_from_stencil also fill a row_share.
CUSP_NAMESPACE_BEGIN_IN(gallery)

/// The matrix of a stencil on a grid of any dimension.
/// \param A The result.
/// \param stencil An array of `thrust::tuple<offset, weight>`, where `offset` is a tuple of steps.
/// \param grid A tuple of the grid's extents.
template <class Matrix, class Stencil, class Grid>
void generate_matrix_from_stencil(Matrix& A, const Stencil& stencil, const Grid& grid) {
  detail::build_from_tuples(A, stencil, grid,
                            std::make_index_sequence<thrust::tuple_size<Grid>::value>{});
}

CUSP_NAMESPACE_END

#include <cusp/legacy/includes.h>
