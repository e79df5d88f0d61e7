// The complex Schur form H = Q T Q^H of a small matrix.
#pragma once

#include <cusp/eigen/detail/hessenberg.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

class schur_form {
  using Z = complex<double>;

 public:
  small_matrix<Z> Q;

  // H is finite.
  template <class V>
  explicit schur_form(small_matrix<V> H) : unit_(normalise_elements(H)), order_(H.num_rows) {
    const small_matrix<V> reflections = reduce_to_hessenberg(H);
    Q = small_table(order_, order_, [&](auto i, auto j) { return Z(reflections(i, j)); });
    T_ = small_table(order_, order_, [&](auto i, auto j) { return Z(i > j + 1 ? V{} : H(i, j)); });
    for (std::size_t end = order_, steps = 0; end > 1;) {
      std::size_t first = end - 1;
      while (first != 0 && !splits_before(first, steps)) --first;
      if (first == end - 1) {
        --end;
        steps = 0;
      } else {
        chase_bulge(first, end - 1, shift_at(end - 1, ++steps));
      }
    }
  }

  Z value(std::size_t k) const { return T_(k, k) * unit_; }

  // Brings the values at those places to the front, in that order.
  void lead_with(std::vector<std::size_t> places) {
    for (std::size_t next = 0; next < places.size(); ++next) {
      const std::size_t from = places[next];
      for (std::size_t k = from; k > next; --k) exchange_with_next(k - 1);
      for (std::size_t& place : places) place += place < from ? 1 : 0;
    }
  }

  // The unit eigenvectors of the leading values. Values that agree to `tolerance`, and are coupled
  // as weakly, get independent ones.
  small_matrix<Z> vectors(std::size_t count, double tolerance) const {
    small_matrix<Z> Y(order_, count);
    for (std::size_t j = 0; j < count; ++j) {
      const double close = larger(tolerance * cusp::abs(T_(j, j)), 16 * DBL_EPSILON);
      Y(j, j) = 1;
      for (std::size_t i = j; i-- != 0;) {
        Z sum{};
        for (std::size_t k = i + 1; k <= j; ++k) sum += T_(i, k) * Y(k, j);
        const Z gap = T_(j, j) - T_(i, i);
        if (cusp::abs(gap) <= close && cusp::abs(sum) <= close) continue;
        Y(i, j) = sum / (cusp::abs(gap) < DBL_EPSILON ? Z(DBL_EPSILON) : gap);
        const double length = std::hypot(1.0, cusp::abs(Y(i, j)));
        for (std::size_t k = i; k <= j; ++k) Y(k, j) /= length;
      }
    }
    return small_product(Q, Y);
  }

 private:
  // The test loosens for a block that does not converge, so that the loop ends.
  bool splits_before(std::size_t k, std::size_t steps) {
    const double around = cusp::abs(T_(k - 1, k - 1)) + cusp::abs(T_(k, k)) + DBL_EPSILON;
    if (cusp::abs(T_(k, k - 1)) > std::ldexp(DBL_EPSILON, static_cast<int>(steps / 30)) * around)
      return false;
    T_(k, k - 1) = 0;
    return true;
  }

  // Wilkinson's shift, and now and then another, which breaks a cycle.
  Z shift_at(std::size_t k, std::size_t steps) const {
    if (steps % 10 == 0) return T_(k, k) + Z(0.7, 0.4) * cusp::abs(T_(k, k - 1));
    const Z half = (T_(k - 1, k - 1) - T_(k, k)) / 2.0;
    const Z product = T_(k, k - 1) * T_(k - 1, k);
    const Z root = cusp::sqrt(half * half + product);
    const Z divisor = real_part(cusp::conj(half) * root) < 0 ? half - root : half + root;
    return divisor == Z{} ? T_(k, k) : T_(k, k) - product / divisor;
  }

  // The similarity on rows k and k + 1 that takes the vector (x, y) there to (r, 0).
  void rotate(std::size_t k, const Z& x, const Z& y) {
    const double size = cusp::abs(x);
    const double length = std::hypot(size, cusp::abs(y));
    if (length < DBL_MIN) return;
    const double c = size / length;
    const Z s = -(size < DBL_MIN ? Z(1) : x / size) * cusp::conj(y) / length;
    const std::size_t left = k == 0 ? 0 : k - 1;
    rotate_pair(&T_(k, left), &T_(k + 1, left), order_ - left, T_.pitch, c, cusp::conj(s));
    rotate_pair(&T_(0, k), &T_(0, k + 1), smaller(k + 3, order_), 1, c, s);
    rotate_pair(&Q(0, k), &Q(0, k + 1), order_, 1, c, s);
  }

  void chase_bulge(std::size_t first, std::size_t last, const Z& shift) {
    rotate(first, T_(first, first) - shift, Z(T_(first + 1, first)));
    for (std::size_t k = first + 1; k < last; ++k) {
      rotate(k, Z(T_(k, k - 1)), Z(T_(k + 1, k - 1)));
      T_(k + 1, k - 1) = 0;
    }
  }

  void exchange_with_next(std::size_t k) {
    rotate(k, Z(T_(k, k + 1)), T_(k + 1, k + 1) - T_(k, k));
    T_(k + 1, k) = 0;
  }

  double unit_;
  std::size_t order_;
  small_matrix<Z> T_;
};

CUSP_NAMESPACE_END
