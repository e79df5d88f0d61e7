/// \file
/// Eigen's matrices as views, and host matrices as Eigen's maps. `std::complex` values and
/// cusp::complex ones stand for each other.
#pragma once

#include <cusp/csr_matrix.h>
#include <cusp/interop/detail/pointers.h>

#include <Eigen/SparseCore>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T, class Plain = std::decay_t<T>>
constexpr bool is_eigen_sparse = std::is_base_of_v<Eigen::SparseCompressedBase<Plain>, Plain>;

template <class T, class Plain = std::decay_t<T>>
constexpr bool is_eigen_dense = std::is_base_of_v<Eigen::DenseBase<Plain>, Plain>;

// CSR whose rows are the matrix's outer vectors.
template <class Sparse>
auto outer_vectors_of(const char* function, Sparse& A) {
  if (!A.isCompressed()) fail(function, "the matrix has gaps; call makeCompressed() first");
  const auto* const offsets = A.outerIndexPtr();
  if (offsets != nullptr && offsets[0] != 0)
    fail(function, "a block must begin where its matrix does");
  const auto entries = static_cast<std::size_t>(A.nonZeros());
  return make_csr_matrix_view(A.outerSize(), A.innerSize(), entries,
                              view_over<host_memory>(function, A.outerIndexPtr(),
                                                     offsets == nullptr ? 0 : A.outerSize() + 1),
                              view_over<host_memory>(function, A.innerIndexPtr(), entries),
                              view_over<host_memory>(function, A.valuePtr(), entries));
}

template <class Array>
auto* eigen_pointer(Array& array) {
  static_assert(!is_on_gpu<Array>, "Eigen cannot read GPU memory");
  using V = value_t<Array>;
  using T = std::remove_pointer_t<decltype(contiguous_begin(array))>;
  return reinterpret_cast<
      const_as<T, std::conditional_t<is_complex<V>, std::complex<real_t<V>>, V>>*>(
      contiguous_begin(array));
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(interop)

/// A csr_matrix_view of a row-major `Eigen::SparseMatrix`, or of a map or reference to one.
/// \throws invalid_input_exception if it is not compressed.
/// \snippet interop.cpp eigen
template <class Sparse, std::enable_if_t<detail::is_eigen_sparse<Sparse>, int> = 0>
auto view_of(Sparse&& A) {
  static_assert(std::decay_t<Sparse>::IsRowMajor,
                "a column-major matrix is CSR only when transposed; see transposed_view_of");
  return detail::outer_vectors_of("cusp::interop::view_of", A);
}

/// A csr_matrix_view of the *transpose* of a column-major `Eigen::SparseMatrix`, which is Eigen's
/// default. For a symmetric matrix that is the matrix itself.
/// \throws invalid_input_exception if it is not compressed.
template <class Sparse, std::enable_if_t<detail::is_eigen_sparse<Sparse>, int> = 0>
auto transposed_view_of(Sparse&& A) {
  static_assert(!std::decay_t<Sparse>::IsRowMajor,
                "a row-major matrix is CSR as it is; see view_of");
  return detail::outer_vectors_of("cusp::interop::transposed_view_of", A);
}

/// An array1d_view of an Eigen vector, or an array2d_view of a matrix. Blocks and maps count too.
/// \throws invalid_input_exception if neighbours in the storage order are not adjacent.
template <class Dense, std::enable_if_t<detail::is_eigen_dense<Dense>, long> = 0>
auto view_of(Dense&& A) {
  using Plain = std::decay_t<Dense>;
  static_assert((Plain::Flags & Eigen::DirectAccessBit) != 0,
                "an expression has no elements to view; evaluate it");
  const auto whole =
      detail::view_over<host_memory,
                        std::conditional_t<Plain::IsRowMajor, row_major, column_major>>(
          "cusp::interop::view_of", A.data(), A.rows(), A.cols(), A.rowStride(), A.colStride());
  if constexpr (Plain::IsVectorAtCompileTime) {
    return whole.values;
  } else {
    return whole;
  }
}

/// An `Eigen::Map` of a contiguous host array, array2d or CSR matrix, or of a view of one. That of
/// a `const` container is read-only. Eigen needs a CSR matrix's rows to be sorted.
template <class Matrix>
auto as_eigen(Matrix&& A) {
  using namespace detail;
  const char* const function = "cusp::interop::as_eigen";
  auto* const values = eigen_pointer(values_of(A));
  using T = std::remove_pointer_t<decltype(values)>;
  using Scalar = std::remove_const_t<T>;
  if constexpr (has_format<Matrix, array1d_format>) {
    return Eigen::Map<const_as<T, Eigen::Matrix<Scalar, Eigen::Dynamic, 1>>>(values, A.size());
  } else if constexpr (has_format<Matrix, array2d_format>) {
    elements_of(function, A);
    constexpr int order = is_row_major<std::decay_t<Matrix>> ? Eigen::RowMajor : Eigen::ColMajor;
    return Eigen::Map<const_as<T, Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, order>>, 0,
                      Eigen::OuterStride<>>(values, A.num_rows, A.num_cols,
                                            Eigen::OuterStride<>(A.pitch));
  } else {
    static_assert(has_format<Matrix, csr_format>,
                  "Eigen has no such sparse format; convert to CSR");
    require_arrays(function, A);
    using Sparse =
        Eigen::SparseMatrix<Scalar, Eigen::RowMajor, typename std::decay_t<Matrix>::index_type>;
    return Eigen::Map<const_as<T, Sparse>>(A.num_rows, A.num_cols, A.num_entries,
                                           eigen_pointer(A.row_offsets),
                                           eigen_pointer(A.column_indices), values);
  }
}

CUSP_NAMESPACE_END
