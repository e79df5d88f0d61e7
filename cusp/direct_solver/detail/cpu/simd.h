// The dense kernels of the CPU, on real numbers. Each is compiled for several widths of vector, and
// the widest that the processor has is chosen at run time, so a program needs no flag.
#pragma once

#include <cusp/detail/basics.h>

#include <cstring>
#include <type_traits>
#include <utility>

namespace cusp::detail {

template <class Real>
struct simd_kernels {
  int tile_rows, tile_columns;
  // C -= A B^T for one tile. A and B are packed, with one term after another.
  void (*subtract_tile)(Real* C, std::size_t pitch, const Real* A, const Real* B, int terms);
  // w -= X y, and w -= X^T y. X has at least `least_rows` rows.
  void (*subtract_product)(Real* w, const Real* X, std::size_t pitch, int rows, int columns,
                           const Real* y);
  decltype(subtract_product) subtract_dots;
  Real (*largest)(const Real* x, int count);

  static constexpr int least_rows = 64 / sizeof(Real);
  static constexpr int most_tile_rows = 3 * least_rows;
  static constexpr int largest_tile = most_tile_rows * 8;
};

// No vector is passed by value, since the widths differ in how they do that.
template <class Real, class Vector, int Columns>
struct simd_loops {
  static constexpr int lanes = sizeof(Vector) / sizeof(Real);

  [[gnu::always_inline]] static void load(Vector& to, const Real* from) {
    std::memcpy(&to, from, sizeof(Vector));
  }

  [[gnu::always_inline]] static void subtract(Real* from, const Vector& part) {
    Vector rest;
    load(rest, from);
    rest -= part;
    std::memcpy(from, &rest, sizeof(Vector));
  }

  template <std::size_t... K>
  [[gnu::always_inline]] static void tile(Real* C, std::size_t pitch, const Real* A, const Real* B,
                                          int terms, std::index_sequence<K...>) {
    Vector sums[] = {(void(K), Vector{})...};
    (__builtin_prefetch(C + K / 3 * pitch + K % 3 * lanes, 1), ...);
    for (; terms != 0; --terms, A += 3 * lanes, B += Columns) {
      Vector a[3];
      load(a[0], A);
      load(a[1], A + lanes);
      load(a[2], A + 2 * lanes);
      ((sums[K] += a[K % 3] * B[K / 3]), ...);
    }
    (subtract(C + K / 3 * pitch + K % 3 * lanes, sums[K]), ...);
  }

  template <std::size_t... K>
  [[gnu::always_inline]] static void product_rows(Real* w, const Real* X, std::size_t pitch,
                                                  int columns, const Real* y,
                                                  std::index_sequence<K...>) {
    Vector sums[] = {(void(K), Vector{})...};
    Vector x;
    for (int t = 0; t < columns; ++t, X += pitch)
      ((load(x, X + K * lanes), sums[K] += x * y[t]), ...);
    (subtract(w + K * lanes, sums[K]), ...);
  }

  [[gnu::always_inline]] static void product(Real* w, const Real* X, std::size_t pitch, int rows,
                                             int columns, const Real* y) {
    int i = 0;
    for (; i + 4 * lanes <= rows; i += 4 * lanes)
      product_rows(w + i, X + i, pitch, columns, y, std::make_index_sequence<4>{});
    for (; i + lanes <= rows; i += lanes)
      product_rows(w + i, X + i, pitch, columns, y, std::make_index_sequence<1>{});
    if (i == rows) return;
    // The last vector overlaps the one before.
    Real last[lanes] = {};
    product_rows(last, X + rows - lanes, pitch, columns, y, std::make_index_sequence<1>{});
    for (; i < rows; ++i) w[i] += last[i - rows + lanes];
  }

  [[gnu::always_inline]] static Real total(const Vector& parts) {
    Real each[lanes];
    std::memcpy(each, &parts, sizeof(Vector));
    Real sum = 0;
    for (int lane = 0; lane < lanes; lane += 2) sum += each[lane] + each[lane + 1];
    return sum;
  }

  // `last` is the last vector of y, with zeros where it overlaps the one before.
  template <std::size_t... K>
  [[gnu::always_inline]] static void dot_columns(Real* w, const Real* X, std::size_t pitch,
                                                 int rows, const Real* y, const Vector& last,
                                                 std::index_sequence<K...>) {
    Vector x, factor;
    Vector sums[] = {(load(x, X + K * pitch + rows - lanes), x * last)...};
    for (int i = 0; i + lanes <= rows; i += lanes) {
      load(factor, y + i);
      ((load(x, X + K * pitch + i), sums[K] += x * factor), ...);
    }
    ((w[K] -= total(sums[K])), ...);
  }

  [[gnu::always_inline]] static void dots(Real* w, const Real* X, std::size_t pitch, int rows,
                                          int columns, const Real* y) {
    Real tail[lanes] = {};
    for (int i = rows - rows % lanes; i < rows; ++i) tail[i - rows + lanes] = y[i];
    Vector last;
    load(last, tail);
    int t = 0;
    for (; t + 4 <= columns; t += 4)
      dot_columns(w + t, X + t * pitch, pitch, rows, y, last, std::make_index_sequence<4>{});
    for (; t < columns; ++t)
      dot_columns(w + t, X + t * pitch, pitch, rows, y, last, std::make_index_sequence<1>{});
  }

  [[gnu::always_inline]] static Real largest(const Real* x, int count) {
    Vector high{}, low{}, next;
    for (int i = 0; i < count; i += lanes) {
      load(next, x + smaller(i, count - lanes));
      high = next > high ? next : high;
      low = next < low ? next : low;
    }
    Real each[2][lanes];
    std::memcpy(each[0], &high, sizeof(Vector));
    std::memcpy(each[1], &low, sizeof(Vector));
    Real most = 0;
    for (int lane = 0; lane < lanes; ++lane)
      most = larger(most, larger(each[0][lane], -each[1][lane]));
    return most;
  }
};

#define CUSP_SIMD_KERNELS(NAME, BYTES, COLUMNS, TARGET)                                            \
  template <class Real>                                                                            \
  struct NAME {                                                                                    \
    using doubles = double __attribute__((vector_size(BYTES)));                                    \
    using floats = float __attribute__((vector_size(BYTES)));                                      \
    using vector = std::conditional_t<std::is_same_v<Real, float>, floats, doubles>;               \
    using loops = simd_loops<Real, vector, COLUMNS>;                                               \
    TARGET static void tile(Real* C, std::size_t pitch, const Real* A, const Real* B, int terms) { \
      loops::tile(C, pitch, A, B, terms, std::make_index_sequence<3 * COLUMNS>{});                 \
    }                                                                                              \
    TARGET static void product(Real* w, const Real* X, std::size_t pitch, int rows, int columns,   \
                               const Real* y) {                                                    \
      loops::product(w, X, pitch, rows, columns, y);                                               \
    }                                                                                              \
    TARGET static void dots(Real* w, const Real* X, std::size_t pitch, int rows, int columns,      \
                            const Real* y) {                                                       \
      loops::dots(w, X, pitch, rows, columns, y);                                                  \
    }                                                                                              \
    TARGET static Real largest(const Real* x, int count) {                                         \
      return loops::largest(x, count);                                                             \
    }                                                                                              \
    static simd_kernels<Real> all() {                                                              \
      return {3 * loops::lanes, COLUMNS, tile, product, dots, largest};                            \
    }                                                                                              \
  }

CUSP_SIMD_KERNELS(simd_128, 16, 4, );
#ifdef __x86_64__
CUSP_SIMD_KERNELS(simd_256, 32, 4, __attribute__((target("avx2,fma"))));
CUSP_SIMD_KERNELS(simd_512, 64, 8, __attribute__((target("avx512f,fma"))));
#endif
#undef CUSP_SIMD_KERNELS

template <class Real>
const simd_kernels<Real>& simd() {
  static const simd_kernels<Real> widest = [] {
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512f")) return simd_512<Real>::all();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
      return simd_256<Real>::all();
#endif
    return simd_128<Real>::all();
  }();
  return widest;
}

}  // namespace cusp::detail
