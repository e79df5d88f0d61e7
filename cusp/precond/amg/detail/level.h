// The types of a hierarchy's levels, and what the set-up keeps of each for the cycle and the
// updates.
#pragma once

#include <cusp/dia_matrix.h>
#include <cusp/eigen/detail/power_method.h>
#include <cusp/hyb_matrix.h>
#include <cusp/precond/amg/detail/cycle_matrix.h>
#include <cusp/precond/amg/detail/galerkin.h>
#include <cusp/precond/smoother/jacobi_smoother.h>
#include <cusp/precond/smoother/polynomial_smoother.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Choice, class Default>
using unless_default =
    std::conditional_t<std::is_same_v<Choice, thrust::use_default>, Default, Choice>;

template <class Format, class I, class V, class M>
using matrix_in_format = std::conditional_t<
    std::is_same_v<Format, csr_format>, csr_matrix<I, V, M>,
    std::conditional_t<
        std::is_same_v<Format, coo_format>, coo_matrix<I, V, M>,
        std::conditional_t<std::is_same_v<Format, dia_format>, dia_matrix<I, V, M>,
                           std::conditional_t<std::is_same_v<Format, ell_format>,
                                              ell_matrix<I, V, M>, hyb_matrix<I, V, M>>>>>;

// CUSP 0.4 named the relaxations themselves.
template <class Smoother>
struct as_smoother : exactly<Smoother> {};
template <class V, class M>
struct as_smoother<relaxation::jacobi<V, M>> : exactly<precond::jacobi_smoother<V, M>> {};
template <class V, class M>
struct as_smoother<relaxation::polynomial<V, M>> : exactly<precond::polynomial_smoother<V, M>> {};

template <class I, class V, class Space, bool IsEncoded>
struct level_plan {
  std::conditional_t<IsEncoded, cycle_matrix<I, V, context_in<Space>>, plain_cycle_matrix<V>> A, R,
      P;
  array1d<V, Space> weights;       // The built-in smoother's; see smoother_weights.h.
  double spectral_radius = 0;      // An estimate, for D^-1 A, where D is the diagonal.
  array1d<char, Space> is_coarse;  // The C/F splitting, if the coarsening gives one.
  galerkin_plan<I, V, Space> galerkin;
};

// The largest modulus over the least.
template <class Context, class Array>
double dynamic_range(const Context& context, const Array& array) {
  const modulus_range found = sum_elements(context, modulus_range{}, reads(array));
  return found.most / found.least;
}

struct scaled_start_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(const V& random, const V& reciprocal, V& start) const {
    centred_step{}(random, start);
    start *= ::cuda::std::sqrt(cusp::abs(reciprocal));
  }
};

struct scaled_square_step {
  template <class V>
  CUSP_HOST_DEVICE double operator()(const V& x, const V& reciprocal) const {
    const double modulus = cusp::abs(x);
    return modulus / cusp::abs(reciprocal) * modulus;
  }
};

// The spectral radius of D^-1 A. The power method falls about 6% short after 10 steps, and so few
// need no rescaling, and therefore no pass but their SpMVs. The start and the norm are weighted by
// D, so that S A S gives the same estimate as A.
template <class Context, class Array, class Spmv>
double estimate_jacobi_radius(const Context& context, const Array& reciprocals, Spmv spmv,
                              const ghost_rows& ghosts = ghost_rows::none()) {
  using V = value_t<Array>;
  auto x = make_scratch<V>(context, reciprocals.size());
  auto y = make_scratch<V>(context, x.size());
  for_each_element(context, scaled_start_step{}, reads(random_array<V>(y.size())),
                   reads(reciprocals), writes(y));
  const auto multiply = [&](const auto& from, const auto& to) {
    spmv(cycle_epilogue<V>{cycle_job::scale,
                           {from.data(), to.data(), nullptr, raw_cbegin(reciprocals)}});
  };
  const auto norm = [&](const auto& vector) {
    return std::sqrt(
        ghosts.sum(sum_elements(context, scaled_square_step{}, reads(vector), reads(reciprocals))));
  };
  return 1.06 * power_method(x, y, 10, multiply, norm);
}

CUSP_NAMESPACE_END
