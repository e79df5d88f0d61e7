// Looks for proof that a Hermitian operator is indefinite.
#pragma once

#include <cusp/blas/detail/row_norms.h>
#include <cusp/eigen/detail/subspace.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct reciprocal_root_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(V& value) const {
    value = value == V{} ? V{} : V(1 / ::cuda::std::sqrt(real_part(value)));
  }
};

// Conjugate gradients cannot solve for a random vector without meeting the negative curvature that
// A has. Its rows are scaled, and it is shifted past what rounding does to a semidefinite matrix.
// If `most_steps` do not suffice, only an eigenvalue that is small beside its rows has escaped.
template <class Policy, class Matrix>
bool has_negative_curvature(const char* function, Policy& exec, const Matrix& A,
                            std::size_t most_steps) {
  using space = subspace<Policy, Matrix>;
  using Real = typename space::Real;
  const space none(function, exec, A, 0);
  auto scales = none.make_vector(), r = none.make_vector(), p = none.make_vector();
  auto q = none.make_vector(), work = none.make_vector();
  const auto context = context_for<Matrix>(function, exec);
  estimate_row_norms(context, work, scales, [&] {
    cusp::multiply(exec, A, work, q);
    none.copy(q, work);
  });
  for_each_element(context, reciprocal_root_step{}, updates(scales));
  const Real shift = std::sqrt(std::numeric_limits<Real>::epsilon());
  none.randomise(r, 0x63757276);
  none.copy(r, p);
  Real squares = real_part(blas::dotc(exec, r, r));
  for (std::size_t step = 0; step < most_steps && std::isgreater(squares, Real(1e-8)); ++step) {
    blas::xmy(exec, scales, p, work);
    cusp::multiply(exec, A, work, q);
    blas::xmy(exec, scales, q, q);
    blas::axpy(exec, p, q, shift);
    const Real curvature = real_part(blas::dotc(exec, p, q));
    if (std::islessequal(curvature, Real{})) return true;
    blas::axpy(exec, q, r, -squares / curvature);
    const Real before = std::exchange(squares, real_part(blas::dotc(exec, r, r)));
    blas::axpby(exec, r, p, p, Real(1), squares / before);
  }
  return false;
}

CUSP_NAMESPACE_END
