// Chebyshev's iteration for D^-1 A x = D^-1 b, with one SpMV a step.
#pragma once

#include <cusp/detail/backend/elements.h>
#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The next x is x + momentum (x - the x before) + weight D^-1 (b - A x).
struct chebyshev_weights {
  double momentum, weight;
};

// The weights of step k, from 0, for eigenvalues of D^-1 A in [lowest, highest].
inline chebyshev_weights chebyshev_step_weights(double lowest, double highest, std::size_t k) {
  const double centre = (highest + lowest) / 2, half_width = (highest - lowest) / 2;
  chebyshev_weights weights{0, 1 / centre};
  double rho = half_width / centre;
  for (std::size_t step = 0; step < k; ++step) {
    const double next = 1 / (2 * centre / half_width - rho);
    weights = {next * rho, 2 * next / half_width};
    rho = next;
  }
  return weights;
}

// The epilogue of A x that computes the next iterate.
template <class V>
struct chebyshev_epilogue {
  const V* x;
  V* next;
  const V* b = nullptr;
  const V* reciprocals = nullptr;
  const V* before = nullptr;  // The iterate before x, or null if that is zero. It may be `next`.
  real_t<V> momentum = 0;
  real_t<V> weight = 0;

  CUSP_HOST_DEVICE void operator()(std::size_t row, const V& product) const {
    (*this)(row, row, product);
  }

  // The vectors are arrays of Element, which is V or a bundle of interleaved columns.
  template <class Element>
  CUSP_HOST_DEVICE void operator()(std::size_t row, std::size_t place,
                                   const Element& product) const {
    const auto of = [place](const V* array) {
      return reinterpret_cast<const Element*>(array)[place];
    };
    const Element own = of(x);
    const Element change = before == nullptr ? own : own - of(before);
    reinterpret_cast<Element*>(next)[place] =
        own + momentum * change + weight * (reciprocals[row] * (of(b) - product));
  }
};

// Step 0 from x = 0 needs no product.
template <class V>
struct first_chebyshev_step {
  real_t<V> weight;
  CUSP_HOST_DEVICE void operator()(const V& reciprocal, const V& b, V& x) const {
    x = weight * (reciprocal * b);
  }
};

// Takes the steps from `first` to `last`, with the weights that weights_of(k) gives. Each is one
// spmv(epilogue) from `x` into `spare`, after which the two change places. `first` is 1 if x holds
// step 0 from zero.
template <class V, class Weights, class Spmv>
void chebyshev_products(const V* reciprocals, const V* b, V*& x, V*& spare, std::size_t first,
                        std::size_t last, Weights weights_of, Spmv spmv) {
  using Real = real_t<V>;
  for (std::size_t k = first; k < last; ++k) {
    const auto [momentum, weight] = weights_of(k);
    const V* before = momentum == 0 ? x : k == first ? nullptr : spare;
    spmv(chebyshev_epilogue<V>{x, spare, b, reciprocals, before, static_cast<Real>(momentum),
                               static_cast<Real>(weight)});
    std::swap(x, spare);
  }
}

template <class Context, class V>
void start_chebyshev(const Context& context, std::size_t rows, const V* reciprocals, double weight,
                     const V* b, V* x) {
  for_each_element(context, first_chebyshev_step<V>{static_cast<real_t<V>>(weight)},
                   reads(range{reciprocals, rows}), reads(range{b, rows}), writes(range{x, rows}));
}

CUSP_NAMESPACE_END
