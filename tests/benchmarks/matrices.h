// The benchmark's matrices, built in device_memory from a seed.
#pragma once

#include <cusp/coo_matrix.h>
#include <cusp/csr_matrix.h>
#include <cusp/detail/backend/scan.h>

#include <cmath>
#include <string>

#include "../support/real_matrices.h"
#include "options.h"
#include "patterns.h"

namespace bench {
inline namespace CUSP_BACK_END {  // Both C++ and CUDA files include this.

using matrix = cusp::csr_matrix<int, double, cusp::device_memory>;
template <class T>
using array = cusp::array1d<T, cusp::device_memory>;

constexpr const char* large_kinds[] = {"poisson7", "varcoef27", "block3",  "mesh",
                                       "rmat",     "circuit",   "uniform", "wide"};
constexpr const char* spgemm_kinds[] = {"poisson7-2M", "varcoef27-262k", "block3-89k",
                                        "mesh-262k",   "rmat-65k",       "uniform-1M"};
constexpr const char* definite_kinds[] = {"poisson7", "varcoef27", "block3", "mesh"};

template <class T>
T* raw(array<T>& x) {
  return thrust::raw_pointer_cast(x.data());
}
template <class T>
const T* raw(const array<T>& x) {
  return thrust::raw_pointer_cast(x.data());
}

inline auto context() {
  return cusp::detail::context_beside<matrix>(cusp::device_memory{});
}

template <class Pattern>
struct emit_group {
  Pattern pattern;
  int *starts, *rows, *columns;  // It only counts while `rows` is null.

  CUSP_HOST_DEVICE void operator()(std::size_t group) const {
    int k = rows == nullptr ? 0 : starts[group];
    pattern(static_cast<int>(group), [&](int row, int column) {
      if (rows != nullptr) {
        rows[k] = row;
        columns[k] = column;
      }
      ++k;
    });
    if (rows == nullptr) starts[group] = k;
  }
};

struct distinct_entries {
  const int *rows, *columns;

  template <class Emit>
  CUSP_HOST_DEVICE void operator()(int k, Emit emit) const {
    if (k == 0 || rows[k] != rows[k - 1] || columns[k] != columns[k - 1]) emit(rows[k], columns[k]);
  }
};

template <class Pattern>
auto entries_of(Pattern pattern, std::size_t groups, int rows, int columns) {
  array<int> starts(groups + 1);
  cusp::detail::for_each_index(context(), groups,
                               emit_group<Pattern>{pattern, raw(starts), nullptr, nullptr});
  cusp::detail::exclusive_sum(context(), raw(starts), groups + 1);
  cusp::coo_matrix<int, double, cusp::device_memory> A(rows, columns,
                                                       static_cast<int>(starts.back()));
  cusp::detail::for_each_index(
      context(), groups,
      emit_group<Pattern>{pattern, raw(starts), raw(A.row_indices), raw(A.column_indices)});
  return A;
}

// Sorted rows without duplicates, and random values in [0, 1].
template <class Pattern>
matrix matrix_of(Pattern pattern, std::size_t groups, int rows, int columns) {
  auto entries = entries_of(pattern, groups, rows, columns);
  if (!entries.is_sorted_by_row_and_column()) entries.sort_by_row_and_column();
  matrix A = entries_of(distinct_entries{raw(entries.row_indices), raw(entries.column_indices)},
                        entries.num_entries, rows, columns);
  A.values = cusp::random_array<double>(A.num_entries, groups);
  return A;
}

// A weighted Laplacian. A row shorter than `full_row` touches a Dirichlet boundary; with
// `full_row` 0, a few nodes are pinned instead.
struct laplacian_row {
  const int *offsets, *columns;
  double* values;
  int full_row;
  double spread;
  dice random;

  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    const int row = static_cast<int>(i), length = offsets[row + 1] - offsets[row];
    double sum = full_row != 0 ? full_row - length : row % 10000 == 0 || length < 4 ? 1 : 0;
    int diagonal = 0;
    for (int k = offsets[row]; k < offsets[row + 1]; ++k) {
      const int low = cusp::detail::smaller(row, columns[k]), high = row + columns[k] - low;
      values[k] = -(1 + spread * (random.unit(low, high) - 0.5));
      if (low == high) {
        diagonal = k;
      } else {
        sum -= values[k];
      }
    }
    values[diagonal] = sum;
  }
};

template <class Pattern>
matrix laplacian_of(Pattern pattern, int order, int full_row, double spread, dice random) {
  matrix A = matrix_of(pattern, order, order, order);
  cusp::detail::for_each_index(context(), order,
                               laplacian_row{raw(A.row_offsets), raw(A.column_indices),
                                             raw(A.values), full_row, spread, random});
  return A;
}

inline matrix make_matrix(const std::string& kind, const options& o) {
  const dice random{o.seed}, weights{~o.seed};
  const auto scaled = [&](double full, int dimensions = 1) {
    return static_cast<int>(std::lround(full * std::pow(o.size, 1.0 / dimensions)));
  };
  const auto grid = [&](int side, int depth, int axes, int unknowns, int full_row, double spread) {
    return laplacian_of(grid_pattern{side, depth, axes, unknowns}, side * side * depth * unknowns,
                        full_row, spread, weights);
  };
  if (kind == "poisson7") return grid(scaled(200, 3), scaled(200, 3), 1, 1, 7, 0);
  if (kind == "varcoef27") return grid(scaled(128, 3), scaled(128, 3), 3, 1, 27, 1);
  if (kind == "block3") return grid(scaled(64, 3), scaled(64, 3), 3, 3, 81, 1);
  if (kind == "small-2d") return grid(144, 1, 1, 1, 5, 1);
  if (kind == "medium-2d") return grid(512, 1, 1, 1, 5, 1);
  if (kind == "poisson7-2M") return grid(scaled(128, 3), scaled(128, 3), 1, 1, 7, 0);
  if (kind == "varcoef27-262k") return grid(scaled(64, 3), scaled(64, 3), 3, 1, 27, 1);
  if (kind == "block3-89k") return grid(scaled(31, 3), scaled(31, 3), 3, 3, 81, 1);
  if (kind == "mesh" || kind == "mesh-262k") {
    const auto levels =
        static_cast<int>(std::lround(std::log2(scaled(kind == "mesh" ? 128 : 64, 3))));
    return laplacian_of(mesh_pattern{levels, random}, 1 << 3 * levels, 0, 1, weights);
  }
  if (kind == "rmat" || kind == "rmat-65k") {
    const auto levels =
        static_cast<int>(std::lround(std::log2(scaled(kind == "rmat" ? 1 << 22 : 1 << 16))));
    const std::size_t per_row = kind == "rmat" ? 12 : 8;
    return matrix_of(rmat_pattern{levels, random}, per_row << levels, 1 << levels, 1 << levels);
  }
  if (kind == "circuit")
    return matrix_of(circuit_pattern{scaled(5e6), random}, scaled(5e6), scaled(5e6), scaled(5e6));
  const auto scattered = [&](int rows, int columns, int per_row) {
    return matrix_of(uniform_pattern{columns, per_row, random}, std::size_t{1} * rows * per_row,
                     rows, columns);
  };
  if (kind == "wide") return scattered(scaled(9000), 1100000, 3000);
  if (kind == "uniform-1M") return scattered(scaled(1e6), scaled(1e6), 8);
  return scattered(scaled(3e6), scaled(3e6), 12);
}

// Calls use(name, matrix) for the user's files or, if there are none, for the kinds.
template <class Kinds, class Use>
void for_each_matrix(const options& o, const Kinds& kinds, Use use) {
  for (const std::string& file : o.files) {
    matrix A;
    read_maybe_compressed(A, file);
    if (A.num_entries == 0) throw std::runtime_error(file + " has no entries to time");
    use(std::filesystem::path(file).filename().string(), A);
  }
  if (!o.files.empty()) return;
  for (const char* kind : kinds) use(kind, make_matrix(kind, o));
}

// Calls use(name, matrix) for the real-valued matrices in the folder of --matrices.
template <class Use>
void for_each_real_matrix(const options& o, Use use) {
  if (o.matrices.empty()) return;
  const auto catalog = table_in(o.matrices + "/catalog.tsv");
  if (catalog.empty()) throw std::runtime_error("no catalog.tsv lists matrices in " + o.matrices);
  for (const auto& known : catalog) {
    constexpr int field = 4;
    if (known[field] == "complex") continue;
    matrix A;
    read_maybe_compressed(A, o.matrices + "/" + known[0] + ".mtx.xz");
    use(known[0], A);
  }
}

struct repeated_entry {
  const int *rows, *columns;
  int entries, num_rows, num_cols;

  template <class Emit>
  CUSP_HOST_DEVICE void operator()(int k, Emit emit) const {
    emit(rows[k % entries] + k / entries * num_rows, columns[k % entries] + k / entries * num_cols);
  }
};

struct repeated_value {
  const double* values;
  std::ptrdiff_t entries;
  CUSP_HOST_DEVICE double operator()(std::ptrdiff_t k) const {
    return values[k % entries] * (1 + dice{}.unit(k / entries, 0));
  }
};

// Copies along the diagonal, each scaled differently, to about 30M entries.
inline matrix repeated(const matrix& small, const options& o) {
  const cusp::coo_matrix<int, double, cusp::device_memory> one = small;
  const auto entries = static_cast<int>(one.num_entries), rows = static_cast<int>(one.num_rows),
             columns = static_cast<int>(one.num_cols);
  const int copies = std::max(1, static_cast<int>(30e6 * o.size / entries));
  auto all = entries_of(
      repeated_entry{raw(one.row_indices), raw(one.column_indices), entries, rows, columns},
      one.num_entries * copies, rows * copies, columns * copies);
  cusp::detail::copy_elements(
      context(), cusp::detail::tabulated(all.num_entries, repeated_value{raw(one.values), entries}),
      all.values);
  return all;
}

}  // namespace CUSP_BACK_END
}  // namespace bench
