// BSR SpMV on the GPU, against the fastest of cuSPARSE's BSR and CSR products.
#include <cusp/interop/cusparse_descriptors.h>
#include <cusp/multiply.h>

#include "vendor.cuh"

namespace bench {
namespace {

using block_matrix = cusp::bsr_matrix<int, double, cusp::device_memory>;

// A kind's pattern with a random block for each entry, and about 50M values.
block_matrix make_blocks(const std::string& kind, int size, options o) {
  o.size /= size * size;
  const matrix pattern = make_matrix(kind, o);
  block_matrix A(pattern.num_rows * size, pattern.num_cols * size, pattern.num_entries, size);
  A.row_offsets = pattern.row_offsets;
  A.column_indices = pattern.column_indices;
  A.values = cusp::random_array<double>(A.num_entries, o.seed);
  return A;
}

// The products that cuSPARSE has for BSR: bsrmv, and the generic one where it is supported.
std::vector<std::function<void()>> vendor_block_products(block_matrix& A, array<double>& x,
                                                         array<double>& y) {
  static const double one = 1, zero = 0;
  const std::shared_ptr general =
      cusp::detail::create<cusparseDestroyMatDescr>(cusparseCreateMatDescr);
  std::vector<std::function<void()>> products{[&, general] {
    const auto size = static_cast<int>(A.block_size);
    const bool by_rows = A.layout == cusp::block_layout::by_rows;
    check(cusparseDbsrmv(cusparse(), by_rows ? CUSPARSE_DIRECTION_ROW : CUSPARSE_DIRECTION_COLUMN,
                         CUSPARSE_OPERATION_NON_TRANSPOSE, A.num_rows / size, A.num_cols / size,
                         A.num_blocks(), &one, general.get(), raw(A.values), raw(A.row_offsets),
                         raw(A.column_indices), size, raw(x), &zero, raw(y)));
  }};
  const auto described = std::make_shared<decltype(cusp::interop::make_descriptor(A))>(
      cusp::interop::make_descriptor(A));
  const std::shared_ptr from = cusp::detail::describe(raw(x), x.size()),
                        to = cusp::detail::describe(raw(y), y.size());
  const auto call = [=](auto function, auto last) {
    return function(cusparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, described->get(),
                    from.get(), &zero, to.get(), CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, last);
  };
  std::size_t bytes = 0;
  if (call(cusparseSpMV_bufferSize, &bytes) != CUSPARSE_STATUS_SUCCESS) return products;
  const auto buffer = std::make_shared<array<char>>(bytes + 1);
  call(cusparseSpMV_preprocess, raw(*buffer));
  if (call(cusparseSpMV, raw(*buffer)) == CUSPARSE_STATUS_SUCCESS)
    products.emplace_back([=] { check(call(cusparseSpMV, raw(*buffer))); });
  return products;
}

row time_blocks(const std::string& name, block_matrix A) {
  array<double> x = cusp::random_array<double>(A.num_cols, 1), y(A.num_rows), expected(A.num_rows);
  matrix rows = A;
  const auto of_rows = fastest_vendor_product(rows, x, expected);
  std::function<void()> vendor = std::ref(*of_rows);
  for (const auto& product : vendor_block_products(A, x, expected)) {
    if (median_ms(9, product) < median_ms(9, vendor)) vendor = product;
  }
  poison(y);
  const timing time = take_turns(5, timed(9, vendor), timed(9, [&] { cusp::multiply(A, x, y); }));
  require_same(name, y, expected, 1e-12);
  return {name, time,
          4.0 * (A.num_blocks() + A.row_offsets.size()) +
              8.0 * (A.num_entries + A.num_rows + A.num_cols)};
}

}  // namespace

void gpu_blocks(const options& o, results& out) {
  for (const std::string kind : {"poisson7", "varcoef27", "mesh", "circuit"}) {
    table t{"SpMV, BSR on the pattern of " + kind, "cuSPARSE", streaming_bandwidth()};
    for (int size = 2; size <= 6; ++size)
      t.rows.push_back(
          time_blocks("blocks of " + std::to_string(size), make_blocks(kind, size, o)));
    out.add(t);
  }
}

}  // namespace bench
