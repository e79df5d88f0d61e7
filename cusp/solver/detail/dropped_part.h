// What it means that a part of b lies outside the range of a singular matrix.
#pragma once

#include <cusp/solver/detail/residual.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct heaviest_row {
  double norm = 0;
  CUSP_HOST_DEVICE heaviest_row operator+(heaviest_row other) const {
    return {larger(norm, other.norm)};
  }
};

struct heaviest_row_step {
  double least;  // Of a dropped element that counts.
  template <class V>
  CUSP_HOST_DEVICE heaviest_row operator()(const V& dropped, double row_norm) const {
    return {cusp::abs(dropped) > least ? row_norm : 0};
  }
};

struct lighten_row_step {
  double most;
  template <class V>
  CUSP_HOST_DEVICE void operator()(const V& b, double row_norm, V& light) const {
    light = row_norm > most ? V(promoted_t<V, double>(b) * (most / row_norm)) : b;
  }
};

// The dropped part's share of b. A row that is heavier than all those with a dropped part counts
// as if it were not, since a penalty could otherwise make any share look small.
template <class Examined>
double dropped_share(const true_residual<Examined>& system) {
  const Examined& matrix = system.matrix;
  if (!matrix.outside_range) return 0;
  const double dropped = system.norm_of(system.outside);
  if (dropped == 0 || !is_finite(dropped)) return 0;
  const double share = dropped / system.units.plain;
  if (matrix.facts.has_even_rows()) return share;
  const double most = matrix
                          .sum(sum_elements(system.context, heaviest_row_step{1e-8 * dropped},
                                            reads(system.outside), reads(matrix.rows.norms)))
                          .norm;
  if (most == 0) return share;
  const auto light = make_scratch<typename Examined::value_type>(system.context, system.b.size());
  for_each_element(system.context, lighten_row_step{most}, reads(system.b),
                   reads(matrix.rows.norms), writes(light));
  // A part that the rounding of b and of A x explains is not b's own.
  const double rounding =
      matrix.facts.largest_norm > most
          ? std::numeric_limits<real_t<value_t<decltype(light)>>>::epsilon() * most * system.x_norm
          : 0;
  return dropped <= rounding ? share : dropped / larger(system.norm_of(light), dropped);
}

// A null vector that was found within rounding may be none: a Neumann matrix plus 1e-14 I is
// regular, and its x has a mean. That shows if the rows' sums have one sign, and b has a part along
// the vector too. Returns the norm of what x would then lack, or 0.
template <class Examined, class V = typename Examined::value_type>
double norm_of_lost_mean(const true_residual<Examined>& system) {
  constexpr double epsilon = std::numeric_limits<real_t<V>>::epsilon();
  const Examined& matrix = system.matrix;
  const auto& context = system.context;
  const matrix_facts& facts = matrix.facts;
  if (!facts.has_null_space || facts.has_given_null_space || !facts.is_square()) return 0;
  const double dropped = matrix.outside_range ? system.norm_of(system.outside) : system.whole;
  const double typical_terms = system.norms.plain_rounding / epsilon / std::sqrt(1.0 * facts.rows);
  if (dropped <= epsilon * system.units.plain + 3 * rounding_imbalance<V> * typical_terms) return 0;

  const auto along_null_space = [&](const auto& v) {
    auto part = scratch_copy<V>(context, v);
    const auto rest = scratch_copy<V>(context, v);
    matrix.null_space.remove_from(context, {rest.data(), rest.size()});
    blas::axpy(policy_of(context), rest, part, V(-1));
    return part;
  };
  const std::size_t size = system.x.size();
  const auto z = along_null_space(filled(context, size, V(1)));
  const auto zeros = filled(context, size, V{});
  true_residual<Examined> image(context, matrix, {zeros.data(), size}, {z.data(), size},
                                system.units);
  image.compute();
  const double shift = system.norm_of(along_null_space(image.r));
  // A `float` matrix has mostly been rounded once, and a `double` one assembled from many terms.
  const double roundings = epsilon > 1e-10 ? 0.75 : 2;
  if (shift <= roundings * system.norm_of(along_null_space(image.rounding))) return 0;
  return dropped / shift * system.norm_of(z);
}

CUSP_NAMESPACE_END
