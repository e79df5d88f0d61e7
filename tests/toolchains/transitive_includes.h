// Names that CUSP's programs use after any one matrix, product, gallery, file or solver header.
#pragma once

#ifndef CUSP_VERSION
#  include <cusp/array2d.h>
#endif

namespace transitive {

using cusp::array2d, cusp::coo_matrix, cusp::csr_matrix, cusp::dia_matrix;
using cusp::assert_is_valid_matrix, cusp::indices_to_offsets, cusp::plus_value, cusp::sort_by_row;
using cusp::convert, cusp::copy, cusp::ell_matrix, cusp::hyb_matrix;
using cusp::blas::axpy, cusp::blas::gemm;
using std::complex, std::cout, std::sqrt;
using thrust::adjacent_difference, thrust::count, thrust::lower_bound, thrust::max_element;
using thrust::gather, thrust::inner_product, thrust::merge, thrust::remove, thrust::replace;
using thrust::inclusive_scan, thrust::scatter, thrust::sort, thrust::swap_ranges;
using thrust::make_discard_iterator, thrust::make_permutation_iterator, thrust::make_zip_iterator;
using thrust::transform_reduce, thrust::tuple;

static_assert(sizeof(hyb_matrix<int, float, cusp::host_memory>) != 0 && FLT_EPSILON > 0);

#ifndef assert
#  error "assert is missing"
#endif

}  // namespace transitive
