// The C interface to matrices and their products.
#include <cusp/compiled/detail/calls.h>

namespace cusp::compiled::detail {

void require_up_to(const char* function, const char* name, const void* enumeration, int last) {
  int number = 0;
  std::memcpy(&number, enumeration, sizeof number);
  if (number < 0 || number > last) fail(function, name, " cannot be ", number);
}

void check_arrays(const char* function, const cusp_arrays& a) {
  require_up_to(function, "format", &a.format, CUSP_BSR_BY_COLUMNS);
  require_up_to(function, "value_type", &a.value_type, CUSP_COMPLEX_DOUBLE);
  require_up_to(function, "index_type", &a.index_type, CUSP_INT64);
  require_up_to(function, "index_base", &a.index_base, 1);
  const std::size_t rows = counted(function, "rows", a.rows);
  const std::size_t columns = counted(function, "columns", a.columns);
  std::size_t entries = counted(function, "entries", a.entries);
  if (a.format >= CUSP_BSR) {
    if (a.block_size < 1 || a.rows % a.block_size != 0 || a.columns % a.block_size != 0)
      fail(function, "a ", rows, " x ", columns, " matrix has no blocks of size ", a.block_size);
    entries = cusp::detail::checked_product(function, entries,
                                            std::uint64_t{1} * a.block_size * a.block_size);
  }
  if (a.index_type == CUSP_INT32)
    cusp::detail::require_index_range<std::int32_t>(function, rows, columns, entries);
}

std::unique_ptr<cusp_matrix> make_matrix(const char* function, const cusp_arrays& arrays) {
  check_arrays(function, arrays);
  const unit_key key{chosen_device(arrays.values), arrays.value_type, arrays.index_type};
  const gpu::scope scope(key.device);
  return unit_for(function, key).make_matrix(key, arrays);
}

}  // namespace cusp::compiled::detail

using namespace cusp::compiled::detail;

cusp_error cusp_matrix_create(cusp_matrix** matrix, const cusp_arrays* arrays) {
  const char* const function = __func__;
  return create(function, matrix,
                [&] { return make_matrix(function, required(function, "arrays", arrays)); });
}

void cusp_matrix_destroy(cusp_matrix* matrix) {
  destroy(matrix);
}

cusp_error cusp_matrix_describe(const cusp_matrix* matrix, cusp_arrays* arrays, int* device) {
  const char* const function = __func__;
  return guarded([&] {
    required(function, "arrays", arrays) = required(function, "the matrix", matrix).csr;
    if (device != nullptr) *device = matrix->key.device;
  });
}

cusp_error cusp_matrix_copy_out(const cusp_matrix* matrix, void* row_offsets, void* column_indices,
                                void* values) {
  const char* const function = __func__;
  return guarded([&] {
    const gpu::scope scope(required(function, "the matrix", matrix).key.device);
    matrix->copy_out(row_offsets, column_indices, values);
  });
}

cusp_error cusp_multiply(const cusp_matrix* A, int64_t count, const void* x, void* y) {
  const char* const function = __func__;
  return guarded([&] {
    const gpu::scope scope(required(function, "A", A).key.device);
    A->multiply(counted(function, "count", count), x, y);
  });
}

cusp_error cusp_triangular_solve(const cusp_matrix* A, cusp_triangle part, int64_t count,
                                 const void* b, void* x) {
  const char* const function = __func__;
  return guarded([&] {
    require_up_to(function, "part", &part, CUSP_UNIT_UPPER);
    const gpu::scope scope(required(function, "A", A).key.device);
    A->solve_triangle(part, counted(function, "count", count), b, x);
  });
}

cusp_error cusp_multiply_matrices(cusp_matrix** product, const cusp_matrix* A,
                                  const cusp_matrix* B) {
  const char* const function = __func__;
  return create(function, product, [&] {
    if (!(required(function, "A", A).key == required(function, "B", B).key))
      fail(function, "A and B differ in their types or their device");
    const gpu::scope scope(A->key.device);
    return A->times(*B);
  });
}
