// Several columns of a dense matrix as one value, so that a product reads the sparse matrix once
// for all of them.
#pragma once

#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T, int Width>
struct alignas(sizeof(T) * Width % 16 == 0 ? 16 : alignof(T)) bundle {
  T at[Width] = {};

  CUSP_HOST_DEVICE bundle operator+(const bundle& other) const {
    bundle sum;
    CUSP_UNROLL
    for (int j = 0; j < Width; ++j) sum.at[j] = at[j] + other.at[j];
    return sum;
  }

  CUSP_HOST_DEVICE bundle operator-(const bundle& other) const {
    bundle difference;
    CUSP_UNROLL
    for (int j = 0; j < Width; ++j) difference.at[j] = at[j] - other.at[j];
    return difference;
  }

  template <class Scalar>
  friend CUSP_HOST_DEVICE bundle operator*(const Scalar& factor, const bundle& x) {
    bundle product;
    CUSP_UNROLL
    for (int j = 0; j < Width; ++j) product.at[j] = factor * x.at[j];
    return product;
  }
};

template <class Sum, int Width>
struct times_bundle {
  using sum_type = bundle<Sum, Width>;

  template <class A, class X>
  CUSP_HOST_DEVICE sum_type operator()(const A& a, const bundle<X, Width>& x) const {
    sum_type terms;
    CUSP_UNROLL
    for (int j = 0; j < Width; ++j) terms.at[j] = times<Sum>{}(a, x.at[j]);
    return terms;
  }
};

// The columns of a dense_elements from `first` on. Those past its last read as zero.
template <class Dense, int Width>
struct bundled_columns {
  using T = typename Dense::value_type;
  Dense dense;
  std::size_t first;

  CUSP_HOST_DEVICE bundle<T, Width> operator()(std::ptrdiff_t row) const {
    bundle<T, Width> loaded;
    if (first + Width <= dense.columns) {
      CUSP_UNROLL
      for (int j = 0; j < Width; ++j) loaded.at[j] = dense(row, first + j);
    } else {
      CUSP_UNROLL
      for (int j = 0; j < Width; ++j)
        loaded.at[j] = first + j < dense.columns ? dense(row, first + j) : T{};
    }
    return loaded;
  }

  template <class Sum>
  CUSP_HOST_DEVICE void operator()(std::size_t row, const bundle<Sum, Width>& sums) const {
    CUSP_UNROLL
    for (int j = 0; j < Width; ++j) {
      if (first + j < dense.columns) dense.set(row, first + j, sums.at[j]);
    }
  }
};

CUSP_NAMESPACE_END
