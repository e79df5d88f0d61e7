// How evenly a CSR matrix's entries are shared among its rows.
#pragma once

#include <cusp/detail/backend/bits.h>
#include <cusp/detail/backend/elements.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct row_lengths {
  std::size_t longest = 0;
  std::size_t padded = 0;  // The entries if each row were as long as the longest of its 32.

  CUSP_HOST_DEVICE row_lengths operator+(const row_lengths& other) const {
    return {larger(longest, other.longest), padded + other.padded};
  }
};

template <class Matrix>
struct measure_slice_step {
  Matrix A;

  CUSP_HOST_DEVICE row_lengths operator()(std::size_t slice) const {
    const auto offset = [&](int r) {
      return A.row_at(smaller<std::size_t>(slice * warp_size + r, A.num_rows));
    };
    std::size_t longest = 0;
    CUSP_UNROLL
    for (int r = 0; r < warp_size; ++r)
      longest = larger<std::size_t>(longest, offset(r + 1) - offset(r));
    return {longest, warp_size * longest};
  }
};

template <class Context, class Matrix>
row_lengths measure_rows(const Context& context, const Matrix& A) {
  return sum_elements(context, measure_slice_step<Matrix>{A},
                      reads(positions(divide_up(A.num_rows, warp_size))));
}

CUSP_NAMESPACE_END
