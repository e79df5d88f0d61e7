// The test of whether a matrix or an operator is Hermitian, by two products.
#pragma once

#include <cusp/detail/backend/bits.h>
#include <cusp/detail/backend/elements.h>
#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct make_probes_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(std::size_t row, double scale, V& u, V& v) const {
    const std::uint64_t bits = mix_bits(row);
    u = V(0x1p-31 * scale * static_cast<std::int32_t>(bits));
    v = V(0x1p-31 * scale * static_cast<std::int32_t>(bits >> 32));
  }
};

struct unit_scale {
  CUSP_HOST_DEVICE double operator()(std::ptrdiff_t) const { return 1; }
};

struct asymmetry_step {
  template <class V>
  CUSP_HOST_DEVICE auto operator()(const V& u, const V& Au, const V& v, const V& Av) const {
    const times<promoted_t<V, double>> product;
    return product(cusp::conj(u), Av) - product(cusp::conj(Au), v);
  }
};

// u^H A v - (A u)^H v over this process's rows, for random u and v of up to `scales` in size.
// make() gives a work vector, and multiply(x, y) sets y = A x.
template <class Context, class Scales, class Make, class Multiply>
auto asymmetry(const Context& context, std::size_t first_row, const Scales& scales, Make make,
               Multiply multiply) {
  auto u = make(), v = make(), Au = make(), Av = make();
  for_each_element(context, make_probes_step{},
                   reads(range{positions(0).first + first_row, scales.size()}), reads(scales),
                   writes(u), writes(v));
  multiply(u, Au);
  multiply(v, Av);
  return sum_elements(context, asymmetry_step{}, reads(u), reads(Au), reads(v), reads(Av));
}

// For an operator whose rows' sizes are unknown. An asymmetry of under about a thousandth passes.
// Here multiply returns the norm of y.
template <class Context, class Make, class Multiply>
bool is_roughly_hermitian(const Context& context, std::size_t rows, Make make, Multiply multiply) {
  double size = 0;
  const auto difference = asymmetry(context, 0, tabulated(rows, unit_scale{}), make,
                                    [&](const auto& x, auto& y) { size += multiply(x, y); });
  return !(cusp::abs(difference) > size / 2000);
}

CUSP_NAMESPACE_END
