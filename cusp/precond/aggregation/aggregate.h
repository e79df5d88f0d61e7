/// \file
/// Groups the nodes of a strength graph into aggregates.
#pragma once

#include <cusp/precond/amg/detail/coarsening/strong_graph.h>

CUSP_DECLARE_HOOK(aggregate)

CUSP_NAMESPACE_BEGIN_IN(detail)

// Vanek's three passes: whole neighbourhoods, then joining one, then what is left.
template <class I, class V>
std::vector<I> aggregate_greedily(const raw_rows<I, V>& S, I* aggregates) {
  constexpr I none = -1;
  std::vector<I> roots;
  const auto any_neighbour = [&](I i, auto holds) {
    return std::find_if(S.columns + S.rows[i], S.columns + S.rows[i + 1],
                        [&](I j) { return j != i && holds(j); });
  };
  const auto has = [&](I i, auto holds) {
    return any_neighbour(i, holds) != S.columns + S.rows[i + 1];
  };
  const auto is_connected = [&](I i) { return has(i, [](I) { return true; }); };
  const auto start_at = [&](I i) {
    for (I k = S.rows[i]; k < S.rows[i + 1]; ++k) {
      if (aggregates[S.columns[k]] == none && is_connected(S.columns[k]))
        aggregates[S.columns[k]] = static_cast<I>(roots.size());
    }
    aggregates[i] = static_cast<I>(roots.size());
    roots.push_back(i);
  };
  const auto n = static_cast<I>(S.num_rows);
  std::fill_n(aggregates, n, none);
  for (I i = 0; i < n; ++i) {
    if (aggregates[i] == none && is_connected(i) &&
        !has(i, [&](I j) { return aggregates[j] != none; }))
      start_at(i);
  }
  const std::vector<I> first(aggregates, aggregates + n);
  const auto was_taken = [&](I j) { return first[j] != none; };
  for (I i = 0; i < n; ++i) {
    if (aggregates[i] == none && has(i, was_taken))
      aggregates[i] = first[*any_neighbour(i, was_taken)];
  }
  for (I i = 0; i < n; ++i) {
    if (aggregates[i] == none && is_connected(i)) start_at(i);
  }
  return roots;
}

template <class I>
struct number_root {
  const I* roots;
  I* aggregates;
  CUSP_HOST_DEVICE void operator()(std::size_t a) const {
    aggregates[roots[a]] = static_cast<I>(a);
  }
};

// A node that has no aggregate joins that of its strongest neighbour which has one.
template <class I, class V, class Label = I>
struct joined_aggregate {
  raw_rows<I, V> S;
  const V* B;  // The near-nullspace vector, which undoes a scaling of the columns. It may be null.
  const Label* before;
  bool takes_first = false;  // If set, strength does not count, as in aggregate_greedily.

  CUSP_HOST_DEVICE Label operator()(std::ptrdiff_t v) const {
    Label chosen = before[v];
    real_t<V> strongest = -1;
    for (auto k = S.rows[v], last = chosen == Label(-1) ? S.rows[v + 1] : k; k < last; ++k) {
      const Label other = before[S.columns[k]];
      if (other == Label(-1)) continue;
      if (takes_first) return other;
      const real_t<V> size = cusp::abs(B == nullptr ? S.values[k] : S.values[k] * B[S.columns[k]]);
      if (size > strongest) {
        chosen = other;
        strongest = size;
      }
    }
    return chosen;
  }
};

// The roots are more than two edges apart, and every other connected node is within two of one.
template <class Context, class I, class V, class Indices>
std::size_t aggregate_in_parallel(const Context& context, const raw_rows<I, V>& S,
                                  Indices& aggregates, Indices& roots, const V* B = nullptr) {
  const auto keys =
      scratch_copy<unsigned>(context, tabulated(S.num_rows, random_priority<raw_rows<I, V>>{S}));
  choose_independent_set(context, S, 2, keys);
  const auto chosen = select_positions<I>(context, keys.size(), is_chosen<unsigned>{keys.data()});
  const std::size_t count = chosen.size() - 1;
  resize_unfilled(aggregates, keys.size());
  resize_unfilled(roots, keys.size());
  fill_elements(context, aggregates, I(-1));
  fill_elements(context, roots, I(-1));
  copy_elements(context, prefix(chosen, count), roots);
  for_each_index(context, count, number_root<I>{chosen.data(), raw_begin(aggregates)});
  const auto within_one_edge = scratch_copy<I>(
      context, tabulated(keys.size(), joined_aggregate<I, V>{S, B, raw_cbegin(aggregates)}));
  copy_elements(context,
                tabulated(keys.size(), joined_aggregate<I, V>{S, B, within_one_edge.data()}),
                aggregates);
  return count;
}

template <class I, class V, class Indices>
std::size_t aggregate_in_order(const raw_rows<I, V>& strong, Indices& aggregates, Indices& roots) {
  aggregates.resize(strong.num_rows);
  const auto found = aggregate_greedily(strong, aggregates.data());
  roots.assign(found.begin(), found.end());
  roots.resize(strong.num_rows, -1);
  return found.size();
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(precond::aggregation)

/// Gives each node of the graph S its aggregate, from 0, or -1 if it has no neighbour. `roots`
/// begins with each aggregate's first node. The choice is greedy, and is made on the host.
template <class Policy, class Strong, class Aggregates, class Roots>
void standard_aggregate(const any_policy<Policy>& exec, const Strong& S, Aggregates&& aggregates,
                        Roots&& roots) {
  using namespace detail;
  const char* const function = "cusp::precond::aggregation::standard_aggregate";
  using I = typename Strong::index_type;
  array1d<I, host_memory> own, own_roots;
  csr_matrix<I, value_t<Strong>, host_memory> on_host;
  cusp::convert(exec, S, on_host);
  with_own_canonical(function, host_memory{}, on_host,
                     [&](const auto& rows) { aggregate_in_order(rows_of(rows), own, own_roots); });
  cusp::copy(exec, own, aggregates);
  cusp::copy(exec, own_roots, roots);
}

/// `standard_aggregate` with no policy: it runs where the operands are.
template <class Strong, class Aggregates, class Roots,
          std::enable_if_t<!detail::is_policy<Strong>, int> = 0>
void standard_aggregate(const Strong& S, Aggregates&& aggregates, Roots&& roots) {
  aggregation::standard_aggregate(detail::default_policy<Strong>{}, S, aggregates, roots);
}

/// `standard_aggregate` without the roots.
template <class Policy, class Strong, class Aggregates>
void standard_aggregate(const any_policy<Policy>& exec, const Strong& S, Aggregates&& aggregates) {
  array1d<detail::value_t<Aggregates>, detail::space_under<Policy, Strong>> roots;
  aggregation::standard_aggregate(exec, S, aggregates, roots);
}

/// `standard_aggregate` with no policy: it runs where the operands are.
template <class Strong, class Aggregates, std::enable_if_t<!detail::is_policy<Strong>, int> = 0>
void standard_aggregate(const Strong& S, Aggregates&& aggregates) {
  aggregation::standard_aggregate(detail::default_policy<Strong>{}, S, aggregates);
}

/// As standard_aggregate, in parallel, around a maximal set of roots more than two edges apart.
template <class Policy, class Strong, class Aggregates, class Roots>
void mis_aggregate(const any_policy<Policy>& exec, const Strong& S, Aggregates&& aggregates,
                   Roots&& roots) {
  using namespace detail;
  const char* const function = "cusp::precond::aggregation::mis_aggregate";
  array1d<typename Strong::index_type, space_under<Policy, Strong>> own, own_roots;
  with_own_canonical(function, exec, S, [&](const auto& rows) {
    require_graph(function, rows);
    aggregate_in_parallel(context_for<Strong>(function, exec), rows_of(rows), own, own_roots);
  });
  cusp::copy(exec, own, aggregates);
  cusp::copy(exec, own_roots, roots);
}

/// `mis_aggregate` with no policy: it runs where the operands are.
template <class Strong, class Aggregates, class Roots,
          std::enable_if_t<!detail::is_policy<Strong>, int> = 0>
void mis_aggregate(const Strong& S, Aggregates&& aggregates, Roots&& roots) {
  aggregation::mis_aggregate(detail::default_policy<Strong>{}, S, aggregates, roots);
}

/// `mis_aggregate` without the roots.
template <class Policy, class Strong, class Aggregates>
void mis_aggregate(const any_policy<Policy>& exec, const Strong& S, Aggregates&& aggregates) {
  array1d<detail::value_t<Aggregates>, detail::space_under<Policy, Strong>> roots;
  aggregation::mis_aggregate(exec, S, aggregates, roots);
}

/// `mis_aggregate` with no policy: it runs where the operands are.
template <class Strong, class Aggregates, std::enable_if_t<!detail::is_policy<Strong>, int> = 0>
void mis_aggregate(const Strong& S, Aggregates&& aggregates) {
  aggregation::mis_aggregate(detail::default_policy<Strong>{}, S, aggregates);
}

/// The second step of the set-up: standard_aggregate in host_memory, and else mis_aggregate.
template <class Policy, class Strong, class Aggregates, class Roots>
void aggregate(const any_policy<Policy>& exec, const Strong& S, Aggregates&& aggregates,
               Roots&& roots) {
  CUSP_UNLESS_REPLACED(aggregate, exec, S, aggregates, roots) {
    if constexpr (std::is_same_v<detail::space_under<Policy, Strong>, host_memory>) {
      aggregation::standard_aggregate(exec, S, aggregates, roots);
    } else {
      aggregation::mis_aggregate(exec, S, aggregates, roots);
    }
  }
}

/// `aggregate` with no policy: it runs where the operands are.
template <class Strong, class Aggregates, class Roots,
          std::enable_if_t<!detail::is_policy<Strong>, int> = 0>
void aggregate(const Strong& S, Aggregates&& aggregates, Roots&& roots) {
  aggregation::aggregate(detail::default_policy<Strong>{}, S, aggregates, roots);
}

/// `aggregate` without the roots.
template <class Policy, class Strong, class Aggregates>
void aggregate(const any_policy<Policy>& exec, const Strong& S, Aggregates&& aggregates) {
  array1d<detail::value_t<Aggregates>, detail::space_under<Policy, Strong>> roots;
  aggregation::aggregate(exec, S, aggregates, roots);
}

/// `aggregate` with no policy: it runs where the operands are.
template <class Strong, class Aggregates, std::enable_if_t<!detail::is_policy<Strong>, int> = 0>
void aggregate(const Strong& S, Aggregates&& aggregates) {
  aggregation::aggregate(detail::default_policy<Strong>{}, S, aggregates);
}

/// The name of standard_aggregate up to CUSP 0.5.
template <class... Arguments>
void standard_aggregation(Arguments&&... arguments) {
  aggregation::standard_aggregate(arguments...);
}

CUSP_NAMESPACE_END
