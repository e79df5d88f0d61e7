// cuSPARSE's handle and descriptors, which free themselves.
#pragma once

#include <cusp/detail/array/dense_access.h>
#include <cusp/detail/backend/block_arrays.h>
#include <cusp/detail/owned.h>

#include <cusparse.h>

#include <map>

static_assert(CUSP_HAS_KERNELS, "cuSPARSE needs nvcc");

CUSP_NAMESPACE_BEGIN_IN(detail)

inline void check_cusparse(cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_ALLOC_FAILED) throw std::bad_alloc();
  if (status != CUSPARSE_STATUS_SUCCESS)
    fail<runtime_exception>("cuSPARSE", cusparseGetErrorString(status));
}

template <auto Destroy, class Handle, class... Parameters, class... Arguments>
owned<Handle, Destroy> create(cusparseStatus_t (*function)(Handle*, Parameters...),
                              Arguments... arguments) {
  Handle made = nullptr;
  check_cusparse(function(&made, static_cast<Parameters>(arguments)...));
  return owned<Handle, Destroy>(made);
}

// Each thread has a handle for each device, made at its first use.
inline cusparseHandle_t cusparse_handle(const cuda_context& context) {
  thread_local std::map<int, owned<cusparseHandle_t, cusparseDestroy>> known;
  auto& handle = known[current_device()];
  if (handle == nullptr) handle = create<cusparseDestroy>(cusparseCreate);
  check_cusparse(cusparseSetStream(handle.get(), context.stream));
  return handle.get();
}

template <class V>
constexpr cudaDataType data_type() {
  static_assert(is_one_of<real_t<V>, float, double>,
                "cuSPARSE takes float, double and their complex types");
  if (sizeof(real_t<V>) == sizeof(float)) return is_complex<V> ? CUDA_C_32F : CUDA_R_32F;
  return is_complex<V> ? CUDA_C_64F : CUDA_R_64F;
}

template <class I>
constexpr cusparseIndexType_t index_type() {
  static_assert(std::is_signed_v<I> && sizeof(I) >= 4,
                "cuSPARSE takes signed indices of 32 or 64 bits");
  return sizeof(I) == 4 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
}

template <class I, class V>
auto describe(const raw_rows<I, V>& A, std::size_t num_cols, bool is_csr = true) {
  if (!is_csr) {
    return create<cusparseDestroySpMat>(cusparseCreateCoo, A.num_rows, num_cols, A.nnz,
                                        const_cast<I*>(A.rows), const_cast<I*>(A.columns),
                                        const_cast<V*>(A.values), index_type<I>(),
                                        CUSPARSE_INDEX_BASE_ZERO, data_type<V>());
  }
  return create<cusparseDestroySpMat>(cusparseCreateCsr, A.num_rows, num_cols, A.nnz,
                                      const_cast<I*>(A.rows), const_cast<I*>(A.columns),
                                      const_cast<V*>(A.values), index_type<I>(), index_type<I>(),
                                      CUSPARSE_INDEX_BASE_ZERO, data_type<V>());
}

template <class I, class V>
auto describe(const block_arrays<const I*, const I*, const V*>& A, std::size_t block_cols) {
  return create<cusparseDestroySpMat>(
      cusparseCreateBsr, A.num_rows, block_cols, A.nnz, A.size, A.size, const_cast<I*>(A.rows),
      const_cast<I*>(A.columns), const_cast<V*>(A.values), index_type<I>(), index_type<I>(),
      CUSPARSE_INDEX_BASE_ZERO, data_type<V>(),
      A.column_stride == 1 ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL);
}

template <class V>
auto describe(const V* first, std::size_t size) {
  return create<cusparseDestroyDnVec>(cusparseCreateDnVec, size, const_cast<V*>(first),
                                      data_type<V>());
}

template <class Matrix>
auto describe_dense(const char* function, const Matrix& B) {
  using V = value_t<Matrix>;
  return create<cusparseDestroyDnMat>(
      cusparseCreateDnMat, B.num_rows, B.num_cols, B.pitch,
      const_cast<V*>(elements_of(function, B).first), data_type<V>(),
      is_row_major<Matrix> ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL);
}

CUSP_NAMESPACE_END
