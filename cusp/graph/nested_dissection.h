/// \file
/// An ordering that reduces the fill of a factorisation.
#pragma once

#include <cusp/direct_solver/detail/analysis.h>
#include <cusp/graph/symmetric_rcm.h>

CUSP_DECLARE_HOOK(nested_dissection)

CUSP_NAMESPACE_BEGIN_IN(detail)

// Each vertex's turn in the direct solver's order.
template <class Context>
scratch<int, Context> dissection_turns(const char* function, const Context& context,
                                       const graph_arrays<Context>& G) {
  if (G.vertices() == 0) return {};
  const auto pattern = std::make_shared<const two_way_pattern<Context>>(
      context, G.vertices(), G.neighbours.size(),
      [&](range<std::int64_t*> offsets, range<int*> columns) {
        copy_elements(context, G.offsets, offsets);
        copy_elements(context, G.neighbours, columns);
      });
  direct_options options;
  options.ordering = ordering_kind::nested_dissection;
  options.memory_limit = HUGE_VAL;
  const direct_analysis<Context> analysis(function, context, pattern, 0.0, symmetry::symmetric,
                                          nullptr, options);
  auto turns = inverse_of(
      context, scratch_copy<int>(context, range{analysis.tree_in_context.columns, G.vertices()}));
  context.wait();
  return turns;
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(graph)

/// Finds the nested dissection that direct_solver uses: `P.permutation[old]` is a vertex's new
/// number. P is resized. An entry joins its row and column in both directions. The result is the
/// same on every run, but differs between the GPU and the CPU.
/// \snippet ordering.cpp dissection
template <class Policy, class Matrix, class Permutation>
void nested_dissection(const any_policy<Policy>& exec, const Matrix& G, Permutation&& P) {
  CUSP_UNLESS_REPLACED(nested_dissection, exec, G, P) {
    using namespace detail;
    const char* const function = "cusp::graph::nested_dissection";
    const auto context = context_for<Matrix, Permutation>(function, exec);
    store_permutation(function, context,
                      dissection_turns(function, context, undirected_graph(function, context, G)),
                      P);
  }
}

/// `nested_dissection` with no policy: it runs where the operands are.
template <class Matrix, class Permutation, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void nested_dissection(const Matrix& G, Permutation&& P) {
  return graph::nested_dissection(detail::default_policy<Matrix, Permutation>{}, G, P);
}

CUSP_NAMESPACE_END
