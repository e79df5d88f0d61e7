// A sparse matrix as the SpMV and SpGEMM kernels see it, and the functions that they are given.
//
// An SpMV calls its *epilogue* once for each row, as epilogue(row, sum). That follows the rules in
// step.h, so it can store the sum, add to a total on the way, or skip the product. Its
// row_operands(), if it has that, names the vectors other than x that it reads.
#pragma once

#include <cusp/complex.h>
#include <cusp/detail/backend/step.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Kernels count in a signed type, and in 32 bits where that holds every index.
template <class... Iterators>
using work_index_t =
    std::conditional_t<(std::is_same_v<std::common_type_t<iterator_value_t<Iterators>, int>, int> &&
                        ...),
                       int, std::int64_t>;

// `rows` holds offsets for CSR and row indices for COO.
template <class Rows, class Columns, class Values>
struct sparse_arrays {
  using index = work_index_t<Rows, Columns>;
  using value_type = iterator_value_t<Values>;

  Rows rows;
  Columns columns;
  Values values;
  index num_rows;
  index nnz;  // The entries that may be read. A view's row offsets may use fewer.

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE index row_at(index i) const { return static_cast<index>(element(rows, i)); }
};

template <class I, class Value>
using raw_rows = sparse_arrays<const I*, const I*, const Value*>;

template <class Index>
struct entry_run {
  Index first, last;
};

// Either may be null.
template <class V>
struct two_vectors {
  const V *first, *second;
};

// The term that an entry adds to its row's sum.
template <class Sum>
struct times {
  using sum_type = Sum;

  template <class A, class X>
  CUSP_HOST_DEVICE Sum operator()(const A& a, const X& x) const {
    if constexpr (is_complex<Sum> && !is_complex<A>) {
      return static_cast<real_t<Sum>>(a) * static_cast<Sum>(x);
    } else {
      return static_cast<Sum>(a) * static_cast<Sum>(x);
    }
  }
};

template <class Output>
struct store_row {
  Output y;

  CUSP_CALLS_ANYTHING
  template <class Index, class Sum>
  CUSP_HOST_DEVICE void operator()(Index row, const Sum& sum) const {
    y[row] = static_cast<iterator_value_t<Output>>(sum);
  }
};
template <class Output>
store_row(Output) -> store_row<Output>;

// The first i in [first, last) for which is_before(i) is false.
CUSP_CALLS_ANYTHING
template <class Index, class Predicate>
CUSP_HOST_DEVICE Index bisect(Index first, Index last, Predicate is_before) {
  while (first < last) {
    const Index middle = first + (last - first) / 2;
    if (is_before(middle)) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return first;
}

// Where the diagonal entry of a sorted row is, or would be.
template <class I, class V>
CUSP_HOST_DEVICE I diagonal_place(const raw_rows<I, V>& A, std::size_t row) {
  return bisect(A.rows[row], A.rows[row + 1],
                [&](I k) { return static_cast<std::size_t>(A.columns[k]) < row; });
}

CUSP_NAMESPACE_END
