// Looks for proof that a Hermitian operator is indefinite.
#pragma once

#include <cusp/eigen/detail/metric_basis.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Conjugate gradients cannot solve for a random vector without meeting the negative curvature that
// A has. Its rows are scaled, and it is shifted past what rounding does to a semidefinite matrix.
// If `most_steps` do not suffice, only an eigenvalue that is small beside its rows has escaped.
template <class V, class Context>
bool has_negative_curvature(const vector_space<V, Context>& space,
                            const sized_operator<V, Context>& A, std::size_t most_steps,
                            double epsilon = std::numeric_limits<real_t<V>>::epsilon()) {
  if (!A.apply) return false;
  const auto scales = space.symmetric_scales(A);
  const auto vectors = space.make_block(4);
  const auto r = vectors.part(0, 1);
  const auto p = vectors.part(1, 1);
  const auto q = vectors.part(2, 1);
  const auto work = vectors.part(3, 1);
  const auto dot = [&](const auto& x, const auto& y) {
    return real_part(space.products(x, y).values[0]);
  };
  space.randomise(r);
  copy_block(space.context, r, p);
  double squares = dot(r, r);
  // A random vector has far more than this of any one eigenvector.
  for (std::size_t step = 0; step < most_steps && std::isgreater(squares, 1e-8); ++step) {
    space.multiply_elements(scales[0], p[0], work[0]);
    A.apply(work, q);
    space.multiply_elements(scales[0], q[0], q[0]);
    space.add(1, q[0], std::sqrt(epsilon), p[0], q[0]);
    const double curvature = dot(p, q);
    if (std::islessequal(curvature, 0.0)) return true;
    space.add(1, r[0], -squares / curvature, q[0], r[0]);
    const double before = std::exchange(squares, dot(r, r));
    space.add(1, r[0], squares / before, p[0], p[0]);
  }
  return false;
}

template <class V, class Context>
void require_hermitian(const pencil<V, Context>& problem) {
  for (const auto* A : {&problem.K, &problem.M}) {
    if (std::isgreater(problem.asymmetry(*A), most_asymmetry)) fail_not_hermitian(problem.function);
  }
}

template <class V, class Context>
void require_definite_pencil(const pencil<V, Context>& problem) {
  require_hermitian(problem);
  if (has_negative_curvature(problem, problem.M, 200, problem.epsilon))
    fail_not_definite(problem.function);
}

CUSP_NAMESPACE_END
