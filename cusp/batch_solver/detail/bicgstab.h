// BiCGStab with Jacobi for one small system, all of whose arrays are in its team's work space.
#pragma once

#include <cusp/batch_solver/detail/pattern.h>
#include <cusp/batch_solver/options.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// See attempt.h for what a method has.
struct small_bicgstab {
  static constexpr batch_method name = batch_method::bicgstab;
  static constexpr bool iterates = true;
  int entries, order;
  int most_iterations;

  std::size_t work_elements() const { return entries + std::size_t{6} * order; }

  // The work space gets the inverse of the diagonal, and the matrix times that.
  template <class System, class T>
  CUSP_HOST_DEVICE void prepare(const System& A, T* work) const {
    T* const weights = work;
    T* const values = work + 6 * order;
    system_team::for_each(order, [&](int row) {
      T diagonal{};
      A.for_each_in(row, [&](int column, int, const T& value) {
        if (column == row) diagonal += value;
      });
      weights[row] = diagonal == T{} ? T(1) : T(1) / diagonal;
    });
    system_team::for_each(order, [&](int row) {
      A.for_each_in(
          row, [&](int column, int k, const T& value) { values[k] = value * weights[column]; });
    });
  }

  template <class System, class T>
  CUSP_HOST_DEVICE int solve(const System& A, T* work, T* x, double share) const {
    const T* const weights = work;
    T* const r = work + order;
    T* const shadow = r + order;
    T* const p = shadow + order;
    T* const v = p + order;
    T* const t = v + order;
    const T* const values = t + order;
    const auto times = [&](int row, const T* y) {
      T sum{};
      const int last = A.offsets[row + 1];
      for (int k = A.offsets[row]; k < last; ++k) sum += values[k] * y[A.columns[k]];
      return sum;
    };
    // A shadow that is r itself breaks down on a right-hand side with few entries.
    const double noise = 0.1 / ::sqrt(static_cast<double>(order));
    auto sums = system_team::sum(order, [&](int i) {
      p[i] = r[i] = x[i];
      x[i] = T{};
      shadow[i] = cusp::conj(r[i]) + noise * (hash_to_bits(i + 1, 16) / 65536.0 - 0.5);
      return two_sums<T, double>{shadow[i] * r[i], squared_modulus(r[i])};
    });
    const double target = share * share * sums.second;
    int iterations = 0;
    while (sums.second > target && is_finite(sums.second)) {
      if (iterations++ == most_iterations) return -1;
      const T rho = sums.first;
      const T alpha =
          rho / system_team::sum(order, [&](int i) { return shadow[i] * (v[i] = times(i, p)); });
      system_team::for_each(order, [&](int i) { r[i] -= alpha * v[i]; });
      const auto along = system_team::sum(order, [&](int i) {
        t[i] = times(i, r);
        return two_sums<T, double>{cusp::conj(t[i]) * r[i], squared_modulus(t[i])};
      });
      const T omega = along.second == 0 ? T{} : along.first / along.second;
      sums = system_team::sum(order, [&](int i) {
        x[i] += alpha * p[i] + omega * r[i];
        r[i] -= omega * t[i];
        return two_sums<T, double>{shadow[i] * r[i], squared_modulus(r[i])};
      });
      const T beta = sums.first / rho * (alpha / omega);
      system_team::for_each(order, [&](int i) { p[i] = r[i] + beta * (p[i] - omega * v[i]); });
    }
    system_team::for_each(order, [&](int i) { x[i] *= weights[i]; });
    return iterations;
  }
};

CUSP_NAMESPACE_END
