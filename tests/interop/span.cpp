#include <cusp/interop/span.h>

#include "support/check.h"

TEST_CASE_TEMPLATE("spans and arrays share their elements", Space, BOTH_SPACES) {
  using namespace cusp::interop;
  cusp::array1d<float, Space> x{1, 2, 3, 4};
  view_of<Space>(as_span(x).subspan(1, 2))[1] = 9;
  CHECK(holds(x, {1, 2, 9, 4}));
  static_assert(std::is_same_v<decltype(as_span(std::as_const(x))), cuda::std::span<const float>>);
  CHECK(as_span(cusp::array1d<float, Space>()).empty());

  cusp::array2d<float, Space, cusp::column_major> B(2, 3, 0, 5);
  B(1, 2) = 7;
  const auto strided = as_mdspan(B);
  CHECK((strided.extent(1) == 3 && strided.stride(0) == 1 && strided.stride(1) == 5));
  CHECK((view_of<Space, cusp::column_major>(strided) == B));
  CHECK_INVALID("not row-major", view_of<Space>(strided));

  using extents = cuda::std::extents<int, 2, 2>;
  CHECK(view_of<Space>(cuda::std::mdspan<float, extents>(as_span(x).data()))(1, 0) == 9);
  CHECK(view_of<Space>(cuda::std::mdspan<float, extents, cuda::std::layout_left>(
            as_span(x).data()))(1, 0) == 2);
}
