// The team of one CPU thread; front.h says what a team is.
#pragma once

#include <cusp/direct_solver/detail/cpu/simd.h>
#include <cusp/direct_solver/detail/pivoting.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T>
real_t<T>* as_reals(T* x) {
  return reinterpret_cast<real_t<T>*>(x);
}

template <class T>
const real_t<T>* as_reals(const T* x) {
  return reinterpret_cast<const real_t<T>*>(x);
}

template <class T>
class cpu_team {
  using Real = real_t<T>;
  static constexpr int parts = parts_of<T>;
  static constexpr int stretch = 256;  // The complex rows that are taken at once.

 public:
  static constexpr int member = 0, size = 1;
  static constexpr int panel_width = 24, window_width = 192, solve_width = 16;

  CUSP_HOST_DEVICE static void sync() {}
  static int least(int own) { return own; }
  T* multipliers() const { return multipliers_; }

  // The largest magnitude from `first` to `last`, apart from that at `skipped`.
  Real largest(const T* x, int first, int last, int skipped) const {
    return larger(largest(x + first, skipped - first),
                  largest(x + skipped + 1, last - skipped - 1));
  }

  // w -= X y
  void subtract_product(T* w, const T* X, std::size_t pitch, int rows, int columns,
                        const T* y) const {
    if (columns == 0) return;
    if (parts * rows < simd_kernels<Real>::least_rows) {
      for (int i = 0; i < rows; ++i) w[i] -= short_dot(X + i, pitch, y, columns);
    } else if constexpr (!is_complex<T>) {
      kernels_.subtract_product(w, X, pitch, rows, columns, y);
    } else {
      Real real[widest_panel + 1], imaginary[widest_panel + 1];
      for (int t = 0; t < columns; ++t) {
        real[t] = y[t].real();
        imaginary[t] = y[t].imag();
      }
      for_each_stretch(rows, [&](int first, int count) {
        Real turned[4 * stretch];
        std::fill_n(turned, 2 * count, 0);
        const Real* const block = as_reals(X + first);
        kernels_.subtract_product(as_reals(w + first), block, 2 * pitch, 2 * count, columns, real);
        kernels_.subtract_product(turned, block, 2 * pitch, 2 * count, columns, imaginary);
        for (int i = 0; i < count; ++i) w[first + i] += T(-turned[2 * i + 1], turned[2 * i]);
      });
    }
  }

  // w -= X^T y
  void subtract_dots(T* w, const T* X, std::size_t pitch, int rows, int columns, const T* y) const {
    if (parts * rows < simd_kernels<Real>::least_rows) {
      for (int t = 0; t < columns && rows != 0; ++t) w[t] -= short_dot(X + t * pitch, 1, y, rows);
    } else if constexpr (!is_complex<T>) {
      kernels_.subtract_dots(w, X, pitch, rows, columns, y);
    } else {
      Real real[solve_width] = {}, imaginary[solve_width] = {};
      for_each_stretch(rows, [&](int first, int count) {
        Real conjugated[4 * stretch], swapped[4 * stretch];
        for (int i = 0; i < count; ++i) {
          conjugated[2 * i] = swapped[2 * i + 1] = y[first + i].real();
          conjugated[2 * i + 1] = -(swapped[2 * i] = y[first + i].imag());
        }
        const Real* const block = as_reals(X + first);
        kernels_.subtract_dots(real, block, 2 * pitch, 2 * count, columns, conjugated);
        kernels_.subtract_dots(imaginary, block, 2 * pitch, 2 * count, columns, swapped);
      });
      for (int t = 0; t < columns; ++t) w[t] += T(real[t], imaginary[t]);
    }
  }

  // w = L^-1 w, where L has a unit diagonal.
  static void solve_lower(T* w, const T* L, std::size_t pitch, int order) {
    for (int i = 1; i < order; ++i) w[i] -= short_dot(L + i, pitch, w, i);
  }

  // w = L^-T w
  static void solve_upper(T* w, const T* L, std::size_t pitch, int order) {
    for (int t = order - 2; t >= 0; --t) {
      T rest = w[t];
      for (int i = order - 1; i > t; --i) rest -= L[i + t * pitch] * w[i];
      w[t] = rest;
    }
  }

 private:
  // The sum stays in a register. A short vector that is stored and loaded again would stall.
  static T short_dot(const T* x, std::size_t stride, const T* y, int count) {
    T sum{};
    for (int k = 0; k < count; ++k) sum += x[k * stride] * y[k];
    return sum;
  }

  // The last stretch takes what is left, so that none is short.
  template <class Work>
  static void for_each_stretch(int rows, Work work) {
    int first = 0;
    for (; rows - first >= 2 * stretch; first += stretch) work(first, stretch);
    work(first, rows - first);
  }

  Real largest(const T* x, int count) const {
    if (parts * count >= simd_kernels<Real>::least_rows)
      return kernels_.largest(as_reals(x), parts * count);
    Real most = 0;
    for (int i = 0; i < count; ++i) most = larger(most, magnitude(x[i]));
    return most;
  }

  const simd_kernels<Real>& kernels_ = simd<Real>();
  mutable T multipliers_[widest_panel + 1];
};

CUSP_NAMESPACE_END
