// Seeded random matrices, and serial references to check the library against.
#pragma once

#include <cusp/coo_matrix.h>
#include <cusp/csr_matrix.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "support/check.h"

using random_engine = std::mt19937_64;

inline std::size_t below(random_engine& random, std::size_t limit) {
  return random() % limit;
}

inline double uniform(random_engine& random, double least, double most) {
  return least + (most - least) * static_cast<double>(random() >> 11) * 0x1p-53;
}

// Small whole numbers keep every sum exact, so results are compared with ==.
template <class V>
V small_value(random_engine& random) {
  const auto part = [&] {
    return static_cast<typename cusp::norm_type<V>::type>(static_cast<int>(below(random, 7)) - 3);
  };
  if constexpr (std::is_arithmetic_v<V>) {
    return part();
  } else {
    return {part(), part()};
  }
}

template <class V>
host_array<V> small_values(random_engine& random, std::size_t size) {
  host_array<V> values(size);
  for (V& value : values) value = small_value<V>(random);
  return values;
}

// Row lengths that stress one way each of cutting a matrix into equal parts.
inline std::vector<std::size_t> random_row_lengths(random_engine& random, int kind,
                                                   std::size_t most_rows) {
  std::vector<std::size_t> lengths(1 + below(random, most_rows));
  const std::size_t even = std::size_t{1} << below(random, 7);
  for (std::size_t& length : lengths) {
    switch (kind % 6) {
      case 0:
        length = below(random, 12);
        break;
      case 1:
        length = below(random, 400) == 0 ? 1 + below(random, 3) : 0;
        break;
      case 2:
        length = below(random, 1 + (std::size_t{1} << below(random, 9)));
        break;
      case 3:
        length = even;
        break;
      default:
        length = below(random, 3);
    }
  }
  if (kind % 6 == 4) lengths[below(random, lengths.size())] = below(random, 8 * most_rows);
  if (kind % 6 == 5) {
    const std::size_t first = below(random, lengths.size());
    std::fill_n(lengths.begin() + static_cast<std::ptrdiff_t>(first),
                below(random, lengths.size() - first + 1), 0);
  }
  return lengths;
}

// Sorted by row only, with duplicates and stored zeros.
template <class I, class V>
cusp::coo_matrix<I, V, host> random_matrix(random_engine& random, int kind, std::size_t most_rows) {
  const auto lengths = random_row_lengths(random, kind, most_rows);
  cusp::coo_matrix<I, V, host> A(lengths.size(), 1 + below(random, most_rows), 0);
  for (std::size_t row = 0; row < A.num_rows; ++row) {
    for (std::size_t k = 0; k < lengths[row]; ++k, ++A.num_entries) {
      A.row_indices.push_back(static_cast<I>(row));
      A.column_indices.push_back(static_cast<I>(below(random, A.num_cols)));
      A.values.push_back(small_value<V>(random));
    }
  }
  return A;
}

template <class Coo>
Coo shuffled(Coo A, random_engine& random) {
  for (std::size_t k = A.num_entries; k > 1; --k) {
    const std::size_t other = below(random, k);
    std::swap(A.row_indices[k - 1], A.row_indices[other]);
    std::swap(A.column_indices[k - 1], A.column_indices[other]);
    std::swap(A.values[k - 1], A.values[other]);
  }
  return A;
}

template <class V = double>
cusp::coo_matrix<int, V, host> from_triplets(std::size_t rows, std::size_t columns,
                                             const std::vector<std::tuple<int, int, V>>& entries) {
  cusp::coo_matrix<int, V, host> A(rows, columns, entries.size());
  for (std::size_t k = 0; k < entries.size(); ++k) {
    std::tie(A.row_indices[k], A.column_indices[k], A.values[k]) = entries[k];
  }
  return A;
}

// The matrix (-1, 2, -1).
template <class V = double>
cusp::coo_matrix<int, V, host> tridiagonal(int order) {
  std::vector<std::tuple<int, int, V>> entries;
  for (int i = 0; i < order; ++i) {
    for (int j = std::max(i - 1, 0); j < std::min(i + 2, order); ++j)
      entries.emplace_back(i, j, V(i == j ? 2 : -1));
  }
  return from_triplets<V>(order, order, entries);
}

template <class I, class V, class X>
std::vector<X> reference_product(const cusp::coo_matrix<I, V, host>& A, const std::vector<X>& x) {
  std::vector<X> y(A.num_rows);
  for (std::size_t k = 0; k < A.num_entries; ++k)
    y[A.row_indices[k]] += X(A.values[k]) * x[A.column_indices[k]];
  return y;
}

// Calls visit(row, column, value) for the stored entries, read straight from the arrays.
template <class Matrix, class Visit>
void for_each_stored(const Matrix& A, Visit visit) {
  const auto columns = to_vector(A.column_indices);
  const auto values = to_vector(A.values);
  if constexpr (std::is_same_v<typename Matrix::format, cusp::csr_format>) {
    const auto offsets = to_vector(A.row_offsets);
    for (std::size_t row = 0; row < A.num_rows; ++row) {
      for (auto k = offsets.at(row); k < offsets.at(row + 1); ++k)
        visit(row, columns.at(k), values.at(k));
    }
  } else {
    const auto rows = to_vector(A.row_indices);
    for (std::size_t k = 0; k < A.num_entries; ++k) visit(rows.at(k), columns.at(k), values.at(k));
  }
}

template <class V>
using entry_list = std::vector<std::tuple<std::size_t, std::size_t, V>>;

template <class V, class Matrix>
entry_list<V> entries_of(const Matrix& A) {
  entry_list<V> entries;
  for_each_stored(
      A, [&](auto row, auto column, auto value) { entries.emplace_back(row, column, V(value)); });
  return entries;
}

// By rows.
template <class Matrix>
auto dense_of(const Matrix& A) {
  std::vector<typename Matrix::value_type> dense(A.num_rows * A.num_cols);
  for_each_stored(A, [&](std::size_t row, std::size_t column, auto value) {
    dense.at(row * A.num_cols + column) += value;
  });
  return dense;
}

// The same for any format, from the definitions of the formats.
template <class Matrix>
std::vector<typename Matrix::value_type> dense_of_any(const Matrix& given) {
  using format = typename Matrix::format;
  const typename Matrix::container::template rebind<host>::type A = given;
  std::vector<typename Matrix::value_type> dense(A.num_rows * A.num_cols);
  if constexpr (std::is_same_v<format, cusp::coo_format> ||
                std::is_same_v<format, cusp::csr_format>) {
    dense = dense_of(A);
  } else if constexpr (std::is_same_v<format, cusp::bsr_format>) {
    const std::size_t size = A.block_size;
    const bool by_rows = A.layout == cusp::block_layout::by_rows;
    for (std::size_t i = 0; i < A.num_rows; ++i) {
      for (std::size_t k = A.row_offsets[i / size]; k < std::size_t(A.row_offsets[i / size + 1]);
           ++k) {
        for (std::size_t j = 0; j < size; ++j) {
          const std::size_t within = by_rows ? i % size * size + j : j * size + i % size;
          dense.at(i * A.num_cols + A.column_indices[k] * size + j) +=
              A.values[k * size * size + within];
        }
      }
    }
  } else if constexpr (std::is_same_v<format, cusp::hyb_format>) {
    dense = dense_of_any(A.ell);
    for_each_stored(A.coo, [&](std::size_t i, std::size_t j, auto value) {
      dense.at(i * A.num_cols + j) += value;
    });
  } else {
    for (std::size_t i = 0; i < A.num_rows; ++i) {
      if constexpr (std::is_same_v<format, cusp::array2d_format>) {
        for (std::size_t j = 0; j < A.num_cols; ++j) dense[i * A.num_cols + j] = A(i, j);
      } else {
        for (std::size_t s = 0; s < A.values.num_cols; ++s) {
          std::size_t j = 0;
          if constexpr (std::is_same_v<format, cusp::dia_format>) {
            j = i + A.diagonal_offsets[s];
          } else {
            j = A.column_indices(i, s);
          }
          if (j < A.num_cols) dense[i * A.num_cols + j] += A.values(i, s);
        }
      }
    }
  }
  return dense;
}

template <class V>
double reference_norm(const std::vector<V>& x) {
  long double squares = 0;
  for (const V& value : x) squares += std::pow(static_cast<long double>(cusp::abs(value)), 2);
  return static_cast<double>(std::sqrt(squares));
}

// The norm of b - A x, in double precision.
template <class I, class V, class X, class B>
double reference_residual(const cusp::coo_matrix<I, V, host>& A, const X& x, const B& b) {
  using Wide = std::conditional_t<std::is_arithmetic_v<V>, double, cusp::complex<double>>;
  const auto wide = [](const auto& array) {
    const auto plain = to_vector(array);
    return std::vector<Wide>(plain.begin(), plain.end());
  };
  auto r = reference_product(A, wide(x));
  const auto right = wide(b);
  for (std::size_t i = 0; i < r.size(); ++i) r[i] -= right[i];
  return reference_norm(r);
}
