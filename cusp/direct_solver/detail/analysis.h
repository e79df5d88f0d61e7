// All that a factorisation needs beside the values: the pivots to aim for, their order, the fronts
// and their schedule. It is found on the host.
#pragma once

#include <cusp/direct_solver/detail/cpu/schedule.h>
#include <cusp/direct_solver/detail/large_pivots.h>
#include <cusp/direct_solver/statistics.h>

#if CUSP_HAS_KERNELS
#  include <cusp/direct_solver/detail/cuda/schedule.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Context>
class direct_analysis {
  static constexpr bool is_for_gpu = !std::is_same_v<Context, cpu_context>;

 public:
  std::shared_ptr<const two_way_pattern<Context>> pattern;
  symmetry kind;
  bool has_odd_matching = false;
  assembly_tree tree;
  tree_view tree_in_context{};
  front_schedule<Context> schedule;
  direct_statistics predicted;
  std::size_t kept_bytes = 0;

  // T is the type of the factors.
  template <class T>
  direct_analysis(const char* function, const Context& context,
                  std::shared_ptr<const two_way_pattern<Context>> given, T, symmetry of_values,
                  const matched_entries* matched, const direct_options& options)
      : pattern(std::move(given)), kind(of_values) {
    large_pivots pivots(pattern->on_host, matched, kind);
    has_odd_matching = is_odd(pivots.row_of);
    quotient_graph Q(std::move(pivots.graph));
    const double bytes_each = sides_of(kind) * sizeof(T);
    const double operations_each = sides_of(kind) * (is_complex<T> ? 4 : 1);
    const double largest_front =
        smaller(std::sqrt(2 * memory_limit_of(context, options) / bytes_each),
                std::cbrt(3 * options.operation_limit / operations_each));
    const elimination_tree eliminations =
        order(context, Q, std::move(pivots.pairs), options,
              static_cast<int>(smaller(1e9, larger(100.0, largest_front))));
    // A hopeless matrix is refused before its fronts take any memory.
    budget(function, context, options, bytes_each * eliminations.entries,
           operations_each * eliminations.operations)
        .require_affordable();
    tree = {pattern->on_host, pivots.row_of, kind != symmetry::none, Q, eliminations};
    schedule = front_schedule<Context>(tree);
    predict<T>();
    budget(function, context, options, predicted.bytes, predicted.operations).require_affordable();
    const auto of = [&](const auto& array) { return mirrors_.of(context, array); };
    tree_in_context = {of(tree.fronts),  of(tree.children), of(tree.places_in_parent),
                       of(tree.columns), of(tree.rows),     of(tree.entry_places)};
  }

  factor_budget budget(const char* function, const Context& context, const direct_options& options,
                       double bytes, double operations) const {
    return {function,
            kept_bytes,
            bytes,
            operations,
            memory_limit_of(context, options),
            options.operation_limit};
  }

 private:
  elimination_tree order([[maybe_unused]] const Context& context, quotient_graph& Q,
                         std::vector<int> pairs, const direct_options& options, int hopeless) {
    predicted.ordering = ordering_kind::given;
    if (!options.permutation.empty())
      return {Q.graph, std::vector<int>(options.permutation.begin(), options.permutation.end())};
    if (!pairs.empty()) Q.merge(std::move(pairs), 1);
    Q.merge(first_indistinguishable(Q.graph), 0.9);
    cpu_context threads;
    if constexpr (!is_for_gpu) threads.threaded = context.threaded;
    fill_reducing_order found(threads, Q.graph, options.ordering, is_for_gpu, hopeless);
    predicted.ordering = found.kind;
    return std::move(found.tree);
  }

  template <class T>
  void predict() {
    factor_outcome all;
    for (const front_shape& shape : tree.fronts) {
      front<T> F = sized_front<T>(shape, 0, kind);
      F.eliminated = shape.own;
      all.add(F);
      kept_bytes += F.kept_bytes();
    }
    predicted.factorization = kind == symmetry::none        ? factorization_kind::lu
                              : kind == symmetry::symmetric ? factorization_kind::ldlt
                                                            : factorization_kind::ldlh;
    predicted.factor_entries = all.entries;
    predicted.operations = all.operations;
    predicted.fronts = tree.fronts.size();
    predicted.largest_front = all.largest_front;
    const std::size_t updates = sides_of(kind) * schedule.most_waiting;
    predicted.bytes = static_cast<double>(kept_bytes + tree.fronts.size() * sizeof(front<T>) +
                                          (updates + all.work_size) * sizeof(T));
  }

  mirrored_arrays<Context> mirrors_;
};

CUSP_NAMESPACE_END
