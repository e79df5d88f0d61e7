/// \file
/// cuSPARSE's descriptors of our matrices and arrays, and views of its descriptors. It needs nvcc
/// and `-lcusparse`.
#pragma once

#include <cusp/bsr_matrix.h>
#include <cusp/coo_matrix.h>
#include <cusp/csr_matrix.h>
#include <cusp/interop/detail/cusparse_calls.h>
#include <cusp/interop/detail/pointers.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

inline void destroy_descriptor(cusparseConstSpMatDescr_t A) {
  cusparseDestroySpMat(A);
}
inline void destroy_descriptor(cusparseConstDnVecDescr_t x) {
  cusparseDestroyDnVec(x);
}
inline void destroy_descriptor(cusparseConstDnMatDescr_t B) {
  cusparseDestroyDnMat(B);
}

constexpr const char* descriptor_view_name = "cusp::interop";

template <class T, class Descriptor>
auto described_array(const void* first, std::int64_t size, bool has_type, const char* what) {
  if (!has_type)
    fail(descriptor_view_name, "the descriptor's ", what, " have another type than the view's");
  return view_over<device_memory>(
      descriptor_view_name, static_cast<const_as<Descriptor, T>*>(const_cast<void*>(first)), size);
}

template <class I, class V, bool IsCsr, class Descriptor>
auto described_matrix(Descriptor* A) {
  cusparseFormat_t format{};
  check_cusparse(cusparseSpMatGetFormat(A, &format));
  if (format != (IsCsr ? CUSPARSE_FORMAT_CSR : CUSPARSE_FORMAT_COO))
    fail(descriptor_view_name, "the descriptor is not of a ", IsCsr ? "CSR" : "COO", " matrix");
  std::int64_t rows = 0, columns = 0, entries = 0;
  const void *row_data = nullptr, *column_data = nullptr, *value_data = nullptr;
  cusparseIndexType_t row_type{}, column_type{};
  cusparseIndexBase_t base{};
  cudaDataType type{};
  check_cusparse(IsCsr ? cusparseConstCsrGet(A, &rows, &columns, &entries, &row_data, &column_data,
                                             &value_data, &row_type, &column_type, &base, &type)
                       : cusparseConstCooGet(A, &rows, &columns, &entries, &row_data, &column_data,
                                             &value_data, &row_type, &base, &type));
  if (base != CUSPARSE_INDEX_BASE_ZERO)
    fail(descriptor_view_name, "the descriptor's indices start at 1");
  const bool has_indices = row_type == index_type<I>() && (!IsCsr || column_type == row_type);
  const auto row_array =
      described_array<I, Descriptor>(row_data, IsCsr ? rows + 1 : entries, has_indices, "indices");
  const auto column_array =
      described_array<I, Descriptor>(column_data, entries, has_indices, "indices");
  const auto values =
      described_array<V, Descriptor>(value_data, entries, type == data_type<V>(), "values");
  if constexpr (IsCsr) {
    return make_csr_matrix_view(rows, columns, entries, row_array, column_array, values);
  } else {
    return make_coo_matrix_view(rows, columns, entries, row_array, column_array, values);
  }
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(interop)

/// Owns a cuSPARSE descriptor, though not its elements, and converts to it. It can be moved.
/// \tparam Handle Such as `cusparseSpMatDescr_t` or `cusparseConstDnVecDescr_t`.
template <class Handle>
class descriptor {
 public:
  explicit descriptor(Handle handle) : handle_(handle) {}  ///< Takes over a descriptor.
  Handle get() const { return handle_.get(); }             ///< The descriptor.
  operator Handle() const { return get(); }                ///< Converts to the descriptor.

 private:
  struct destroy {
    void operator()(Handle handle) const { detail::destroy_descriptor(handle); }
  };
  std::unique_ptr<std::remove_pointer_t<Handle>, destroy> handle_;
};

/// The descriptor of a CSR, COO or BSR matrix, an array1d or an array2d in contiguous GPU memory,
/// or of a view of one. A `const` container gets cuSPARSE's const descriptor. Resizing spoils it.
/// cuSPARSE cannot give a BSR descriptor's arrays back, so use make_bsr_matrix_view on those.
/// \throws invalid_input_exception if the arrays are too short for the shape.
/// \snippet cusparse_interop.cu descriptors
template <class Matrix>
auto make_descriptor(Matrix&& A) {
  using namespace detail;
  static_assert(is_on_gpu<Matrix>,
                "cuSPARSE needs GPU memory; wrap raw pointers in thrust::device_ptr");
  const char* const function = "cusp::interop::make_descriptor";
  using T = std::remove_pointer_t<decltype(contiguous_begin(values_of(A)))>;
  const auto own = [](auto made) {
    return descriptor<const_as<T, typename decltype(made)::element_type>*>(made.release());
  };
  if constexpr (has_format<Matrix, array1d_format>) {
    return own(describe(raw_cbegin(A), A.size()));
  } else if constexpr (has_format<Matrix, array2d_format>) {
    return own(describe_dense(function, A));
  } else if constexpr (has_format<Matrix, bsr_format>) {
    auto arrays = block_arrays_of(function, A);
    arrays.nnz = static_cast<decltype(arrays.nnz)>(A.num_blocks());
    return own(describe(arrays, A.num_cols / A.block_size));
  } else {
    static_assert(has_format<Matrix, csr_format> || has_format<Matrix, coo_format>,
                  "convert the matrix to CSR, COO or BSR");
    auto arrays = kernel_arrays(function, A);
    arrays.nnz = static_cast<decltype(arrays.nnz)>(A.num_entries);
    return own(describe(arrays, A.num_cols, has_format<Matrix, csr_format>));
  }
}

/// A csr_matrix_view of a descriptor's arrays. That of a const descriptor is read-only.
/// \throws invalid_input_exception if its format or types are others, or its indices start at 1.
/// \snippet cusparse_interop.cu views
template <class IndexType, class ValueType, class Descriptor>
auto csr_view_of(Descriptor* A) {
  return detail::described_matrix<IndexType, ValueType, true>(A);
}

/// A coo_matrix_view of a descriptor's arrays, as csr_view_of.
template <class IndexType, class ValueType, class Descriptor>
auto coo_view_of(Descriptor* A) {
  return detail::described_matrix<IndexType, ValueType, false>(A);
}

/// An array1d_view of a dense vector's descriptor.
/// \throws invalid_input_exception if its values have another type.
template <class ValueType, class Descriptor>
auto array1d_view_of(Descriptor* x) {
  std::int64_t size = 0;
  const void* values = nullptr;
  cudaDataType type{};
  detail::check_cusparse(cusparseConstDnVecGet(x, &size, &values, &type));
  return detail::described_array<ValueType, Descriptor>(
      values, size, type == detail::data_type<ValueType>(), "values");
}

/// An array2d_view of a dense matrix's descriptor.
/// \throws invalid_input_exception if its values have another type or orientation.
template <class ValueType, class Orientation, class Descriptor>
auto array2d_view_of(Descriptor* B) {
  std::int64_t rows = 0, columns = 0, pitch = 0;
  const void* values = nullptr;
  cudaDataType type{};
  cusparseOrder_t order{};
  detail::check_cusparse(cusparseConstDnMatGet(B, &rows, &columns, &pitch, &values, &type, &order));
  const auto typed = detail::described_array<ValueType, Descriptor>(
      values, 0, type == detail::data_type<ValueType>(), "values");
  const bool by_rows = order == CUSPARSE_ORDER_ROW;
  return detail::view_over<device_memory, Orientation>(detail::descriptor_view_name,
                                                       typed.begin().get(), rows, columns,
                                                       by_rows ? pitch : 1, by_rows ? 1 : pitch);
}

CUSP_NAMESPACE_END
