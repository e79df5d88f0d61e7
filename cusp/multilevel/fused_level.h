// What the built-in cycle keeps of a level, besides its public matrices.
#pragma once

#include <cusp/multilevel/cycle_matrix.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space>
struct fused_level {
  cycle_matrix<I, V, context_in<Space>> A, R, P;
  array1d<V, Space> reciprocals;  // Of the diagonal.
  double radius = 0;              // Of D^-1 A.
};

template <class V>
cycle_step<V> cycle_step_for(cycle_job job, const V* x, V* result, const V* b = nullptr,
                             const V* reciprocals = nullptr) {
  return {job, {{}, reciprocals, b, x, nullptr, result}};
}

// The largest modulus over the least.
template <class Context, class Array>
double spread_of(const Context& context, const Array& array) {
  const modulus_range found = sum_elements(context, modulus_range{}, reads(array));
  return found.most / found.least;
}

// The power method falls about 6% short after so many steps, and needs no pass but its products.
template <class V, class Context, class Multiply>
double estimate_scaled_radius(const Context& context, const V* reciprocals, std::size_t rows,
                              Multiply multiply) {
  constexpr int steps = 10;
  auto x = make_scratch<V>(context, rows), y = make_scratch<V>(context, rows);
  for_each_element(context, centred_step{}, reads(random_array<V>(rows)), writes(y));
  for (int step = 0; step < steps; ++step) {
    std::swap(x, y);
    multiply(cycle_step_for<V>(cycle_job::scale, x.data(), y.data(), nullptr, reciprocals));
  }
  const auto norm = [&](const auto& vector) {
    return std::sqrt(sum_elements(context, square_step<double, false>{1}, reads(vector)));
  };
  return 1.06 * norm(y) / norm(x);
}

CUSP_NAMESPACE_END
