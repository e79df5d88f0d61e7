// The C interface to Matrix Market files.
#include <cusp/compiled/detail/calls.h>
#include <cusp/csr_matrix.h>
#include <cusp/io/matrix_market.h>

using namespace cusp::compiled::detail;

cusp_error cusp_matrix_read(cusp_matrix** matrix, const char* path) {
  const char* const function = __func__;
  return create(function, matrix, [&] {
    const auto A = std::make_shared<cusp::csr_matrix<std::int32_t, double, cusp::host_memory>>();
    cusp::io::read_matrix_market_file(*A, &required(function, "path", path));
    cusp_arrays arrays{};
    arrays.rows = static_cast<std::int64_t>(A->num_rows);
    arrays.columns = static_cast<std::int64_t>(A->num_cols);
    arrays.entries = static_cast<std::int64_t>(A->num_entries);
    arrays.row_indices = A->row_offsets.data();
    arrays.column_indices = A->column_indices.data();
    arrays.values = A->values.data();
    auto made = make_matrix(function, arrays);
    if (made->csr.row_indices == arrays.row_indices) made->source = A;
    return made;
  });
}
