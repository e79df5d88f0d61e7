/// \file
/// What CUSP's matrix, product, gallery, file and solver headers bring with them, and programs rely
/// on. Each of those includes this file last. Define CUSP_MINIMAL_INCLUDES to go without.
#pragma once

#ifndef CUSP_MINIMAL_INCLUDES
#  include <cusp/array2d.h>
#  include <cusp/blas/blas.h>
#  include <cusp/convert.h>
#  include <cusp/coo_matrix.h>
#  include <cusp/copy.h>
#  include <cusp/csr_matrix.h>
#  include <cusp/dia_matrix.h>
#  include <cusp/ell_matrix.h>
#  include <cusp/format_utils.h>
#  include <cusp/functional.h>
#  include <cusp/hyb_matrix.h>
#  include <cusp/sort.h>
#  include <cusp/verify.h>

#  include <thrust/adjacent_difference.h>
#  include <thrust/binary_search.h>
#  include <thrust/count.h>
#  include <thrust/extrema.h>
#  include <thrust/gather.h>
#  include <thrust/inner_product.h>
#  include <thrust/iterator/discard_iterator.h>
#  include <thrust/iterator/permutation_iterator.h>
#  include <thrust/iterator/zip_iterator.h>
#  include <thrust/merge.h>
#  include <thrust/remove.h>
#  include <thrust/replace.h>
#  include <thrust/scan.h>
#  include <thrust/scatter.h>
#  include <thrust/sort.h>
#  include <thrust/swap.h>
#  include <thrust/transform_reduce.h>
#  include <thrust/tuple.h>

#  include <cassert>
#  include <cfloat>
#  include <cmath>
#  include <complex>
#  include <iostream>
#endif
