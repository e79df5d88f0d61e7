// The steps of smoothed aggregation on one level.
#pragma once

#include <cusp/precond/aggregation/aggregate.h>
#include <cusp/precond/aggregation/galerkin_product.h>
#include <cusp/precond/aggregation/restrict.h>
#include <cusp/precond/aggregation/strength.h>
#include <cusp/precond/aggregation/tentative.h>
#include <cusp/precond/amg/detail/coarsening.h>
#include <cusp/precond/amg/detail/coarsening/energy.h>
#include <cusp/precond/amg/detail/coarsening/near_nullspace.h>
#include <cusp/precond/amg/detail/coarsening/nodes.h>
#include <cusp/precond/amg/detail/coarsening/spanning_aggregates.h>
#include <cusp/precond/amg/detail/coarsening/strength.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// How one level is aggregated.
struct aggregation_choices {
  std::size_t block_size = 1, candidates = 1;
  std::size_t traced = 0;  // See part_of_node_entry.
  double strength = 0;
  std::size_t energy_steps = 0;
  bool has_constant_b = false;
  bool guesses_b = false, relaxes_b = false;  // See near_nullspace.h.
  bool normalises = true;                     // Whether T's columns must have a norm of 1.
  bool is_unsymmetric = false;
  bool has_scaled_rows = false;  // If set, R is the adjoint of P times D^-1.

  bool is_scalar() const { return block_size == 1 && candidates == 1; }

  // A vector that was found from one matrix's values may not suit another's.
  bool has_method_of(const aggregation_choices& other) const {
    return block_size == other.block_size && has_scaled_rows == other.has_scaled_rows &&
           !guesses_b && !other.guesses_b && !relaxes_b && !other.relaxes_b;
  }
};

template <class I, class V>
struct scale_columns_step {
  const V* factors;
  CUSP_HOST_DEVICE void operator()(I column, V& value) const { value *= factors[column]; }
};

constexpr const char* aggregation_name = "cusp::precond::aggregation::smoothed_aggregation";

// The steps for one level, and what they keep so that new values can repeat them cheaply.
template <class I, class V, class Space>
class aggregation_level {
  using csr = csr_matrix<I, V, Space>;
  using level = precond::aggregation::sa_level<csr>;
  using indices = array1d<I, Space>;
  using values = array1d<V, Space>;
  using rows = raw_rows<I, V>;
  using fine_type = fine_level<I, V, Space>;
  using context_type = context_in<Space>;
  static constexpr const char* name = aggregation_name;

  template <class Policy>
  struct replaces {
    static constexpr bool strength =
        is_replaced<hooks::strength_of_connection_hook, Policy, const csr, csr, level>;
    static constexpr bool aggregates =
        is_replaced<hooks::aggregate_hook, Policy, const csr, indices, indices>;
    static constexpr bool fit =
        is_replaced<hooks::fit_candidates_hook, Policy, const indices, const values, csr, values>;
    static constexpr bool smoothing = is_replaced<hooks::smooth_prolongator_hook, Policy, const csr,
                                                  const csr, csr, double, double>;
    static constexpr bool restriction =
        is_replaced<hooks::form_restriction_hook, Policy, const csr, csr>;
    static constexpr bool product =
        is_replaced<hooks::galerkin_product_hook, Policy, const csr, const csr, const csr, csr>;
  };

 public:
  // Whether the policy replaces none of the steps that decide the patterns of P, R and R A P.
  template <class Policy>
  static constexpr bool is_repeatable =
      !replaces<Policy>::fit && !replaces<Policy>::smoothing && !replaces<Policy>::restriction &&
      !replaces<Policy>::product;

  explicit aggregation_level(const aggregation_choices& choices) : choices_(choices) {}

  bool found_very_weak = false;

  // Finds the aggregates and T, and gives the next level its near-nullspace vectors.
  template <class Policy>
  void choose(Policy& exec, const fine_type& fine, level& own, values& coarse_B) {
    const auto context = context_for<csr>(name, exec);
    const std::size_t size = choices_.block_size;
    require_graph(name, fine.A);
    if (choices_.guesses_b)
      copy_elements(context, tabulated(own.B.size(), inverse_root_of_diagonal<V>{fine.reciprocals}),
                    own.B);
    if (choices_.relaxes_b) relax_near_nullspace(context, fine, raw_begin(own.B));
    is_full_ = size == 1 || has_full_blocks(context, rows_of(fine.A), size);
    std::size_t count = 0;
    with_nodes(context, fine, [&](const rows& nodes, [[maybe_unused]] const V* reciprocals) {
      if constexpr (replaces<Policy>::strength) {
        csr S;
        precond::aggregation::strength_of_connection(exec, copy_of(context, nodes), S, own);
        with_canonical<I, V, Space>(
            name, exec, S, [&](const csr& strong) { count = group(exec, rows_of(strong), own); });
      } else {
        const auto strong = measure(context, nodes, reciprocals, own);
        found_very_weak = fine.ghosts.sum(strong.has_very_weak ? 1 : 0) != 0;
        resize_unfilled(marks_, strong.are_all_strong ? 0 : strong.marks.size());
        copy_elements(context, prefix(strong.marks, marks_.size()), marks_);
        const auto group_nodes = [&](const rows& S) {
          if (!fine.nodes.is_distributed) return group(exec, S, own);
          return aggregate_across_ranks<std::is_same_v<Space, host_memory>>(
              context, S, fine.nodes, own.aggregates, varying_b(own));
        };
        count = strong.are_all_strong
                    ? group_nodes(nodes)
                    : group_nodes(strong_graph(context, nodes, strong.marks.data(), true).arrays());
      }
    });
    if constexpr (replaces<Policy>::fit) {
      precond::aggregation::fit_candidates(exec, own.aggregates, own.B, own.T, coarse_B);
    } else if (choices_.is_scalar() && !choices_.normalises) {
      cut_into_aggregates(context, own.aggregates, count, own.B, own.T, coarse_B);
    } else {
      fit_to_aggregates(name, context, own.aggregates, own.B, size, choices_.candidates, own.T,
                        coarse_B);
    }
  }

  // Smooths T into P. Under a policy with steps of its own, it makes R and R A P by those too.
  template <class Policy>
  transfer_facts interpolate(Policy& exec, const fine_type& fine, const level& own,
                             [[maybe_unused]] const values& coarse_B,
                             const level_transfers<I, V, Space>& result) {
    namespace steps = precond::aggregation;
    const auto context = context_for<csr>(name, exec);
    if constexpr (is_repeatable<Policy>) {
      const bool has_blocks = is_full_ && choices_.block_size != 1;
      const transfer_facts facts{choices_.has_scaled_rows,
                                 has_blocks ? static_cast<int>(choices_.block_size) : 1,
                                 has_blocks ? static_cast<int>(choices_.candidates) : 1};
      is_smoothed_ ? smooth(context, fine, own, facts, result.P)
                   : cusp::copy(exec, own.T, result.P);
      if (energy_steps() != 0 && !fine.ghosts.is_distributed) {
        minimise_energy(context, {facts.fine_block, facts.fine_block, facts.coarse_block},
                        rows_of(fine.A), fine.reciprocals, raw_cbegin(coarse_B),
                        static_cast<int>(choices_.candidates), energy_steps(), result.P);
      }
      if (choices_.has_scaled_rows && !fine.ghosts.is_distributed) {
        cusp::adjoint(exec, result.P, result.R);
        for_each_element(context, scale_columns_step<I, V>{fine.reciprocals},
                         reads(result.R.column_indices), updates(result.R.values));
      }
      return facts;
    } else {
      const csr A = copy_of(context, rows_of(fine.A));  // A user's step is promised a container.
      steps::smooth_prolongator(exec, A, own.T, result.P, fine.spectral_radius, omega);
      steps::form_restriction(exec, result.P, result.R);
      steps::galerkin_product(exec, result.R, A, result.P, result.coarse);
      result.coarse = canonical_copy<V, Space, I>(name, exec, result.coarse);
      for (const csr* transfer : {&result.P, &result.R}) check_indices(name, context, *transfer);
      require_transfer_shapes(name, result.R, fine.A, result.P, result.coarse);
      return {true};
    }
  }

  // On several ranks the caller takes these, once it has the ghosts' rows of P from their owners.
  std::size_t energy_steps() const {
    return is_smoothed_ && !choices_.is_unsymmetric ? choices_.energy_steps : 0;
  }

  bool thin_out() { return std::exchange(is_smoothed_, false); }

  template <class Policy>
  bool is_outdated(Policy& exec, const fine_type& fine, const level& own) const {
    if (replaces<Policy>::strength || choices_.strength == 0) return false;
    const auto context = context_for<csr>(name, exec);
    bool result = false;
    with_nodes(context, fine, [&](const rows& nodes, const V* reciprocals) {
      result = has_moved(context, nodes.num_rows, marks(),
                         measure(context, nodes, reciprocals, own).marks);
    });
    return result;
  }

 private:
  static constexpr double omega = 4.0 / 3;

  const strength_mark* marks() const { return marks_.empty() ? nullptr : raw_cbegin(marks_); }

  // The near-nullspace vector of a scalar problem, unless it is constant.
  const V* varying_b(const level& own) const {
    return choices_.is_scalar() && !choices_.has_constant_b ? raw_cbegin(own.B) : nullptr;
  }

  // Calls use(the matrix of the nodes, the reciprocals of its diagonal).
  template <class Use>
  void with_nodes(const context_type& context, const fine_type& fine, Use use) const {
    if (choices_.block_size == 1) return use(rows_of(fine.A), fine.reciprocals);
    const part_of_node_entry<I, V> part{rows_of(fine.A), fine.reciprocals,
                                        static_cast<I>(choices_.block_size),
                                        static_cast<I>(traced())};
    const auto nodes = matrix_of_nodes(context, part, is_full_);
    use(nodes.arrays(), inverted_diagonal(name, context, nodes.arrays()).data());
  }

  std::size_t traced() const {
    return choices_.strength == 0 || is_complex<V> ? 0 : choices_.traced;
  }

  auto measure(const context_type& context, const rows& nodes, const V* reciprocals,
               const level& own) const {
    const bool heeds_signs = choices_.block_size == 1 ? !is_complex<V> : traced() != 0;
    return find_strong(
        context,
        connections<I, V>{nodes, nullptr, varying_b(own), heeds_signs, choices_.is_unsymmetric},
        reciprocals, choices_.strength);
  }

  static csr copy_of(const context_type& context, const rows& A) {
    csr copy;
    resize_unfilled(copy, A.num_rows, A.num_rows, A.nnz);
    copy_elements(context, range{A.rows, copy.row_offsets.size()}, copy.row_offsets);
    copy_elements(context, range{A.columns, copy.num_entries}, copy.column_indices);
    copy_elements(context, range{A.values, copy.num_entries}, copy.values);
    return copy;
  }

  // Returns the number of aggregates, unless the policy makes them.
  template <class Policy>
  std::size_t group(Policy& exec, const rows& S, level& own) const {
    [[maybe_unused]] const auto context = context_for<csr>(name, exec);
    if constexpr (replaces<Policy>::aggregates) {
      own.aggregates.resize(S.num_rows);
      own.roots.resize(S.num_rows);
      const csr strong = copy_of(context, S);
      precond::aggregation::aggregate(exec, strong, own.aggregates, own.roots);
      return 0;
    } else if constexpr (std::is_same_v<Space, host_memory>) {
      return aggregate_in_order(S, own.aggregates, own.roots);
    } else {
      return aggregate_in_parallel(context, S, own.aggregates, own.roots, varying_b(own));
    }
  }

  // Only a scalar problem's weak entries can move to the diagonal and keep the product with B.
  void smooth(const context_type& context, const fine_type& fine, const level& own,
              const transfer_facts& facts, csr& P) {
    const bool filters = choices_.is_scalar() && !marks_.empty();
    const auto columns = make_scratch<I>(context, filters ? fine.A.num_entries : 0);
    const auto buffer = make_scratch<V>(context, fine.A.num_entries);
    const auto jacobi =
        write_jacobi_matrix(context, rows_of(fine.A),
                            {{filters ? marks() : nullptr}, raw_cbegin(own.B), columns.data()},
                            fine.reciprocals, omega / fine.spectral_radius, buffer.data());
    smoothing_.multiply(context, {facts.fine_block, facts.fine_block, facts.coarse_block}, jacobi,
                        rows_of(own.T), own.T.num_cols, P);
  }

  aggregation_choices choices_;
  bool is_full_ = false;  // Whether the matrix stores every entry of its blocks.
  bool is_smoothed_ = true;
  array1d<strength_mark, Space> marks_;  // Of the nodes' matrix. It is empty if all are strong.
  repeated_block_product smoothing_;
};

CUSP_NAMESPACE_END
