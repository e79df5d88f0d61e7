// All that a factorisation needs beside the values: the pivots to aim for, their order, the fronts
// and their schedule.
#pragma once

#include <cusp/direct_solver/detail/cpu/schedule.h>
#include <cusp/direct_solver/detail/front_rows.h>
#include <cusp/direct_solver/statistics.h>

#if CUSP_HAS_KERNELS
#  include <cusp/direct_solver/detail/cuda/schedule.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr std::size_t steps_for_single = 8;

template <class Context>
class direct_analysis {
  static constexpr bool is_for_gpu = !std::is_same_v<Context, cpu_context>;

 public:
  std::shared_ptr<const two_way_pattern<Context>> pattern;
  symmetry kind;
  bool has_odd_matching = false;
  assembly_tree tree;  // After an analysis on the GPU it has only its front_tree.
  tree_view tree_in_context{};
  front_schedule<Context> schedule;
  direct_statistics predicted;

  // T is the type of the factors.
  template <class T>
  direct_analysis(const char* function, const Context& context,
                  std::shared_ptr<const two_way_pattern<Context>> given, T, symmetry of_values,
                  const matched_entries* matched, const direct_options& options)
      : pattern(std::move(given)), kind(of_values) {
    const large_pivots pivots(context, pattern->view, matched, kind);
    has_odd_matching = is_odd(pivots.row_of);
    const factor_prices prices{
        1.0 * sides_of(kind) *
            (options.precision == factor_precision::full ? sizeof(T) : sizeof(T) / 2),
        sides_of(kind) * (is_complex<T> ? 4.0 : 1.0), memory_limit_of(context, options),
        options.operation_limit};
    double to_beat = HUGE_VAL;
    if constexpr (is_for_gpu) {
      const bool may_dissect =
          options.permutation.empty() && options.ordering != ordering_kind::minimum_degree;
      if (may_dissect && pattern->view.order >= least_to_dissect_on_gpu)
        to_beat = analyze_in_context(context, pivots, prices, options);
    }
    if (to_beat != 0) {
      pattern->on_host(context, [&](const pattern_view& A) {
        analyze_on_host(function, context, A, pivots, prices, options, to_beat);
      });
    }
    schedule = front_schedule<Context>(tree);
    predict<T>();
    if (suits_single(options)) predicted.precision = factor_precision::single;
    predicted.bytes = (suits_single(options) ? budget<in_single<T>>(function, context, options)
                                             : budget<T>(function, context, options))
                          .bytes;
    tree_in_context.shapes = arrays_.mirror(context, tree.fronts);
    tree_in_context.children = arrays_.mirror(context, tree.children);
  }

  // Throws if factors of type T would pass a limit.
  template <class T>
  factor_budget budget(const char* function, const Context& context,
                       const direct_options& options) const {
    const std::size_t kept = kept_bytes_[is_single<T>];
    const std::size_t others = tree.fronts.size() * sizeof(front<T>) + temporaries_ * sizeof(T);
    const factor_budget result{function,
                               kept,
                               static_cast<double>(kept + others),
                               predicted.operations,
                               memory_limit_of(context, options),
                               options.operation_limit};
    result.require_affordable();
    return result;
  }

  // Factors in single precision need several steps of refinement in each solve.
  bool suits_single(const direct_options& options) const {
    if (options.precision != factor_precision::automatic)
      return options.precision == factor_precision::single;
    return options.refinement_steps >= steps_for_single &&
           predicted.operations >
               schedule.work_for_single() * static_cast<double>(predicted.factor_entries);
  }

 private:
  // Below this the launches take longer than the host's whole analysis.
  static constexpr int least_to_dissect_on_gpu = 8000;

  // What an entry and an operation of a real symmetric factor stand for, and their limits.
  struct factor_prices {
    double bytes, operations;
    double memory_limit, operation_limit;
  };

  // Returns 0 if the host's orderings would not repay their time, or else the operations to beat.
  double analyze_in_context(const Context& context, const large_pivots& pivots,
                            const factor_prices& prices, const direct_options& options) {
    const auto row_of = send_all(context, pivots.row_of);
    const auto place_of_row = send_all(context, inverse_order(pivots.row_of));
    const permuted_pattern B{pattern->view, row_of.data(), place_of_row.data()};
    const dissected_fronts<Context> dissected(context, B, pivots, options);
    tree_in_context = find_front_rows(context, B, dissected, tree, arrays_);
    predicted.ordering = ordering_kind::nested_dissection;
    double entries = 0;
    double operations = 0;
    for (const front_shape& shape : tree.fronts) {
      // A front takes its children one after another.
      if (shape.children > 1000) return HUGE_VAL;
      entries += trapezoid_entries(shape.own, shape.below);
      operations += trapezoid_operations(shape.own, shape.below);
    }
    // A 3-D mesh has five entries or more in most rows, and takes up to 0.6 n nnz operations.
    const double order = B.A.order;
    const auto nnz = static_cast<double>(B.A.entries);
    const bool is_mesh = !dissected.has_hubs && nnz > 4.5 * order && operations < 2 * order * nnz;
    // The host takes as long as the GPU does for 2e6 operations on each entry of A. It gains little
    // on a mesh, and may gain a thousandfold on anything else.
    const double worth = (is_mesh ? 2e6 : 2e4) * (nnz + 10 * order);
    const bool fits = prices.bytes * entries < prices.memory_limit / 2 &&
                      prices.operations * operations < prices.operation_limit;
    return fits && operations < worth ? 0 : operations;
  }

  void analyze_on_host(const char* function, const Context& context, const pattern_view& A,
                       const large_pivots& pivots, const factor_prices& prices,
                       const direct_options& options, double to_beat) {
    quotient_graph Q(symmetrized_graph(A, pivots.row_of));
    const double largest_front = smaller(std::sqrt(2 * prices.memory_limit / prices.bytes),
                                         std::cbrt(3 * prices.operation_limit / prices.operations));
    const auto hopeless = static_cast<int>(smaller(1e9, larger(100.0, largest_front)));
    const auto [eliminations, ordering] = order(context, Q, pivots, options, hopeless);
    if (eliminations.operations >= to_beat) return;
    // A hopeless matrix is refused before its fronts take any memory.
    factor_budget{function,
                  0,
                  prices.bytes * eliminations.entries,
                  prices.operations * eliminations.operations,
                  prices.memory_limit,
                  prices.operation_limit}
        .require_affordable();
    predicted.ordering = ordering;
    tree = {A, pivots.row_of, kind != symmetry::none, Q, eliminations};
    arrays_ = {};
    const auto of = [&](const auto& array) { return arrays_.mirror(context, array); };
    tree_in_context = {nullptr,          nullptr,       of(tree.places_in_parent),
                       of(tree.columns), of(tree.rows), of(tree.entry_places)};
  }

  static std::pair<elimination_tree, ordering_kind> order([[maybe_unused]] const Context& context,
                                                          quotient_graph& Q,
                                                          const large_pivots& pivots,
                                                          const direct_options& options,
                                                          int hopeless) {
    if (const auto& given = options.permutation; !given.empty())
      return {{Q.graph, std::vector<int>(given.begin(), given.end())}, ordering_kind::given};
    if (std::vector<int> pairs = pivots.pairs_to_merge(); !pairs.empty())
      Q.merge(std::move(pairs), 1);
    Q.merge(first_indistinguishable(Q.graph), 0.9);
    cpu_context threads;
    if constexpr (!is_for_gpu) threads.threaded = context.threaded;
    fill_reducing_order found(threads, Q.graph, options.ordering, is_for_gpu, hopeless);
    return {std::move(found.tree), found.kind};
  }

  template <class T>
  void predict() {
    factor_outcome all;
    for (const front_shape& shape : tree.fronts) {
      front<T> F = sized_front<T>(shape, 0, kind);
      F.eliminated = shape.own;
      all.place(F);
      all.add(F);
      kept_bytes_[0] += F.kept_bytes();
      kept_bytes_[1] += sized_front<in_single<T>>(shape, 0, kind).kept_bytes();
    }
    predicted.factorization = kind == symmetry::none        ? factorization_kind::lu
                              : kind == symmetry::symmetric ? factorization_kind::ldlt
                                                            : factorization_kind::ldlh;
    predicted.factor_entries = all.entries;
    predicted.operations = all.operations;
    predicted.fronts = tree.fronts.size();
    predicted.largest_front = all.largest_front;
    temporaries_ = sides_of(kind) * schedule.most_waiting + all.work_size;
  }

  std::size_t kept_bytes_[2] = {};  // In double and in single precision.
  std::size_t temporaries_ = 0;
  kept_arrays<Context> arrays_;
};

CUSP_NAMESPACE_END
