// A program that adds to the library's namespaces, before its headers and after them.
#include <cstddef>

namespace cusp {
namespace detail {
inline constexpr int own_limit = 50;
}  // namespace detail

namespace precond {
namespace detail {
inline constexpr float own_weight = 0.25F;
}  // namespace detail

// It has no base, no types and no shape.
struct quarter {
  template <class X, class Y>
  void operator()(const X& x, Y& y) const {
    for (std::size_t i = 0; i < x.size(); ++i) y[i] = detail::own_weight * x[i];
  }
};
}  // namespace precond

namespace krylov::detail {
inline constexpr float own_tolerance = 1e-4F;
}  // namespace krylov::detail

namespace blas {}
namespace eigen {}
namespace gallery {}
namespace io {}
namespace relaxation {}
namespace precond::aggregation {}
namespace system::cuda::detail {}
}  // namespace cusp

#include <cusp/gallery/poisson.h>
#include <cusp/io/matrix_market.h>
#include <cusp/krylov/cg.h>
#include <cusp/precond/aggregation/smoothed_aggregation.h>

namespace cusp::krylov {
template <class Matrix, class Vector>
bool own_solver(const Matrix& A, Vector& x, const Vector& b) {
  monitor<float> stop(b, cusp::detail::own_limit, detail::own_tolerance);
  cg(A, x, b, stop, precond::quarter());
  return stop.converged();
}
}  // namespace cusp::krylov

using namespace cusp;

int main() {
  csr_matrix<int, float, device_memory> A;
  gallery::poisson5pt(A, 5, 5);
  array1d<float, device_memory> x(25);
  return krylov::own_solver(A, x, array1d<float, device_memory>(25, 1)) ? 0 : 1;
}
