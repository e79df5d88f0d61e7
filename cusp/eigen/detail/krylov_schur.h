// Stewart's Krylov-Schur method, for the outer eigenvalues of any operator. A real operator keeps
// real vectors, since a set of values that holds its conjugates has a real invariant subspace.
#pragma once

#include <cusp/eigen/detail/krylov_space.h>
#include <cusp/eigen/detail/small_schur.h>
#include <cusp/eigen/detail/wanted_values.h>
#include <cusp/solver_status.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct schur_goal {
  std::size_t count;
  std::size_t width;
  std::size_t subspace;  // Or 0.
  double tolerance;
  double epsilon;  // Of the operator's products.
  bool is_inverse;
  std::function<double(complex<double>)> rank;  // Of a theta. The lowest are wanted.
};

struct join_parts_step {
  CUSP_HOST_DEVICE void operator()(double real, double imaginary, complex<double>& z) const {
    z = complex<double>(real, imaginary);
  }
};

// An orthonormal real basis of the span of Q's first columns, if that span has one.
inline small_matrix<double> real_basis(const small_matrix<complex<double>>& Q, std::size_t count) {
  const std::size_t n = Q.num_rows;
  auto parts = small_table(n, 2 * count, [&](std::size_t i, std::size_t j) {
    return j < count ? Q(i, j).real() : Q(i, j - count).imag();
  });
  const auto dot = [&](const double* a, const double* b) {
    return std::inner_product(a, a + n, b, 0.0);
  };
  std::vector<std::vector<double>> basis;
  while (basis.size() < count) {
    const auto longest =
        order_by(2 * count, [&](auto j) { return -dot(&parts(0, j), &parts(0, j)); })[0];
    std::vector<double> next(&parts(0, longest), &parts(0, longest) + n);
    orthonormalise(next, basis);
    for (std::size_t j = 0; j < 2 * count; ++j) {
      const double along = dot(next.data(), &parts(0, j));
      for (std::size_t i = 0; i < n; ++i) parts(i, j) -= along * next[i];
    }
    basis.push_back(std::move(next));
  }
  return from_columns(n, basis);
}

// V is `double` or its complex type.
template <class V, class Context>
class krylov_schur {
  using Z = complex<double>;
  using block = vector_block<V>;

 public:
  std::vector<Z> thetas;  // The best first.
  block_storage<Z, Context> vectors;

  // With `breakdown` a real operator is too far from normal for real vectors.
  solver_status run(const vector_space<V, Context>& space, const block_map<V>& op,
                    const schur_goal& goal, const block& guesses, eigen_progress& progress) {
    metric_basis<V, Context> basis(space, {});
    const auto apply = [&](const block& x, const block&, const block& y) {
      op(x, y);
      progress.products += x.count;
    };
    const std::size_t least = goal.count + 2 * goal.width + 4;
    std::size_t capacity =
        goal.subspace != 0 ? larger(goal.subspace, least) : least + goal.count + 16;
    basis.reserve(capacity + 2 * goal.width);
    krylov_space<V, Context> krylov(space, basis, apply, {goal.width, false, goal.is_inverse},
                                    guesses);
    for (std::size_t restarts = 1;; ++restarts) {
      while (krylov.frontier() != 0 && krylov.size() + goal.width <= capacity) krylov.step();
      if (!basis.is_finite) return solver_status::not_finite;
      ++progress.iterations;
      const small_matrix<V> H = krylov.projected();
      schur_form schur(H);
      auto order = order_by(H.num_rows, [&](std::size_t k) { return goal.rank(schur.value(k)); });
      schur.lead_with(order);
      const std::size_t count = smaller(goal.count, H.num_rows);
      const small_matrix<Z> Y = schur.vectors(count, 100 * larger(goal.tolerance, goal.epsilon));
      thetas.resize(count);
      for (std::size_t k = 0; k < count; ++k) thetas[k] = schur.value(k);
      const double worst = excess(krylov.coupling(), Y, largest_modulus(H), goal);
      progress.show(worst * goal.tolerance);
      if (worst <= 1 || progress.is_spent()) {
        take_vectors(space, basis, krylov.with_frontier(Y, thetas), largest_modulus(H));
        return worst <= 1 ? solver_status::converged : solver_status::iteration_limit;
      }
      if (!restart(krylov, H, schur.Q, count + (H.num_rows - least) / 2))
        return solver_status::breakdown;
      // Many values near the wanted ones need more room.
      if (goal.subspace == 0 && restarts % 20 == 0 && capacity < least + 80) {
        capacity += 20;
        basis.reserve(capacity + 2 * goal.width);
      }
    }
  }

 private:
  // The largest residual over its allowance.
  double excess(const small_matrix<V>& B, const small_matrix<Z>& Y, double size,
                const schur_goal& goal) const {
    const auto residuals = small_product(
        small_table(B.num_rows, B.num_cols, [&](auto i, auto j) { return Z(B(i, j)); }), Y);
    double worst = 0;
    for (std::size_t k = 0; k < thetas.size(); ++k) {
      const double allowed = larger(goal.tolerance * cusp::abs(thetas[k]), goal.epsilon * size);
      const double residual = column_length(residuals, k) / column_length(Y, k);
      if (residual != 0) worst = larger(worst, residual / allowed);
    }
    return worst;
  }

  // Keeps a few more than `least` vectors if that many would part a conjugate pair.
  static bool restart(krylov_space<V, Context>& krylov, const small_matrix<V>& H,
                      const small_matrix<Z>& schur_vectors, std::size_t least) {
    const std::size_t m = H.num_rows;
    for (std::size_t kept = least; kept < smaller(least + 6, m); ++kept) {
      small_matrix<V> Q;
      if constexpr (is_complex<V>) {
        Q = small_table(m, kept, [&](auto i, auto j) { return schur_vectors(i, j); });
      } else {
        Q = real_basis(schur_vectors, kept);
      }
      const small_matrix<V> HQ = small_product(H, Q);
      const small_matrix<V> T = small_product(small_adjoint(Q), HQ);
      const small_matrix<V> QT = small_product(Q, T);
      const auto defect = small_table(m, kept, [&](auto i, auto j) { return HQ(i, j) - QT(i, j); });
      if (!is_complex<V> && largest_modulus(defect) > 1e-13 * largest_modulus(H)) continue;
      krylov.restart(Q, T);
      return true;
    }
    return false;
  }

  // Each is a unit vector, and is real if it can be.
  void take_vectors(const vector_space<V, Context>& space, const metric_basis<V, Context>& basis,
                    small_matrix<Z> Y, double size) {
    const std::size_t count = Y.num_cols;
    for (std::size_t j = 0; j < count; ++j) {
      const Z peak = Y(order_by(Y.num_rows, [&](auto i) { return -cusp::abs(Y(i, j)); })[0], j);
      const Z factor = cusp::conj(peak) / (cusp::abs(peak) * column_length(Y, j));
      for (std::size_t i = 0; i < Y.num_rows; ++i) Y(i, j) *= factor;
      if (!is_complex<V> && std::abs(thetas[j].imag()) <= 64 * DBL_EPSILON * size)
        thetas[j].imag(0);
    }
    vectors = {space.context, space.rows, count};
    const block S = basis.vectors(0, Y.num_rows);
    if constexpr (is_complex<V>) {
      combine<V>(space.context, S, Y, vectors);
    } else {
      const auto parts = space.make_block(2 * count);
      const auto part = [&](auto i, auto j) {
        return j % 2 == 0 ? Y(i, j / 2).real() : Y(i, j / 2).imag();
      };
      combine<V>(space.context, S, small_table(Y.num_rows, 2 * count, part), parts);
      for (std::size_t j = 0; j < count; ++j) {
        for_each_element(space.context, join_parts_step{}, reads(parts[2 * j]),
                         reads(parts[2 * j + 1]), writes(vectors[j]));
      }
    }
  }
};

CUSP_NAMESPACE_END
