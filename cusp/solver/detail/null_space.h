// Finds the null vectors that a matrix's rows show.
#pragma once

#include <cusp/graph/detail/search.h>
#include <cusp/solver/detail/projector.h>
#include <cusp/solver/detail/survey.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A stored zero joins nothing, so it becomes a loop.
template <class I, class V>
struct store_neighbour {
  raw_rows<I, V> A;
  int* neighbours;
  CUSP_HOST_DEVICE void operator()(std::size_t row, std::size_t k) const {
    neighbours[k] = static_cast<int>(A.values[k] == V{} ? row : A.columns[k]);
  }
};

struct mark_anchored_step {
  int* is_anchored;
  float most_imbalance;
  CUSP_HOST_DEVICE void operator()(int component, const row_traits& traits) const {
    const shared_integer mark(is_anchored[component]);
    if (traits.imbalance > most_imbalance && mark.get() == 0) mark.set(1);
  }
};

struct is_floating {
  const int* is_anchored;
  CUSP_HOST_DEVICE bool operator()(std::size_t component) const {
    return is_anchored[component] == 0;
  }
};

struct constant_if_floating_step {
  const int* ranks;  // The floating components before each.
  template <class I, class V>
  CUSP_HOST_DEVICE void operator()(int component, I& label, V& z) const {
    const bool floats = ranks[component] != ranks[component + 1];
    label = floats ? ranks[component] : 0;
    z = V(floats ? 1 : 0);
  }
};

// Adds the constant on each connected component whose rows all sum to zero.
template <class I, class V, class Space>
void add_floating_components(const context_in<Space>& context, const csr_view<I, V, Space>& A,
                             const row_survey<Space>& rows, projector<I, V, Space>& null_space) {
  if (rows.census.balanced == 0 || !fits<int>(A.num_rows + 1)) return;
  const graph_arrays<context_in<Space>> G{scratch_copy<std::int64_t>(context, A.row_offsets),
                                          make_scratch<int>(context, A.num_entries)};
  for_each_entry(context, G.offsets, A.num_entries,
                 store_neighbour<I, V>{rows_of(A), G.neighbours.data()});
  const auto components = find_components(context, G.arrays());
  const auto is_anchored = filled(context, components.count, 0);
  for_each_element(context, mark_anchored_step{is_anchored.data(), rounding_imbalance<V>},
                   reads(components.labels), reads(rows.traits));
  const auto floating =
      offsets_from_counts<int>(context, components.count, is_floating{is_anchored.data()});
  if (floating.total == 0) return;
  const auto labels = make_scratch<I>(context, A.num_rows);
  const auto z = make_scratch<V>(context, A.num_rows);
  for_each_element(context, constant_if_floating_step{floating.offsets.data()},
                   reads(components.labels), writes(labels), writes(z));
  null_space.add(context, prefix(z, z.size()), labels.data(), floating.total);
}

struct one_on_constraints_step {
  equation_kind usual_sign;
  template <class V>
  CUSP_HOST_DEVICE void operator()(const row_traits& traits, V& z) const {
    z = V(traits.kind <= equation_kind::zero && traits.kind != usual_sign ? 1 : 0);
  }
};

// Adds the constant on a saddle point's constraints, if the flow is enclosed.
template <class I, class V, class Space>
void add_constant_pressure(const context_in<Space>& context, const csr_view<I, V, Space>& A,
                           const row_survey<Space>& rows, projector<I, V, Space>& null_space) {
  const auto z = make_scratch<V>(context, A.num_rows);
  for_each_element(context, one_on_constraints_step{rows.census.usual_sign()}, reads(rows.traits),
                   writes(z));
  // One pinned pressure unbalances only a few rows, so `float` gets no more room than `double`.
  if (imbalance_along(context, A, static_cast<const V*>(z.data())) <= rounding_imbalance<double>)
    null_space.add(context, prefix(z, z.size()));
}

CUSP_NAMESPACE_END
