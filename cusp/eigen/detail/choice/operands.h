// An eigenproblem's matrices or operators, with what is known of their cost.
#pragma once

#include <cusp/eigen/detail/choice/checks.h>
#include <cusp/eigen/detail/found_pairs.h>
#include <cusp/solver/detail/local_engine.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class V, class Context>
block_map<V> map_of(const Context& context, const engine_callable& given, std::size_t rows) {
  if (!given) return {};
  return by_columns<V>([context, given, rows](const V* x, V* y) {
    // The fill also keeps the user's first kernel from starting before ours have ended.
    const auto gap = kernel_chain::gap();
    [[maybe_unused]] const auto unpooled = stop_pooling(context);
    fill_elements(context, range{y, rows}, V{});
    given(untyped(context), x, y);
  });
}

template <class I, class V, class Space>
struct eigen_operand {
  using view = csr_view<I, V, Space>;
  using entries_pointer = std::shared_ptr<const system_matrix<I, V, Space>>;

  block_map<V> map;  // It is empty for the identity.
  entries_pointer entries, approximation;
  std::size_t work = 0;  // The entries that a product reads, or a guess at them.

  eigen_operand() = default;

  eigen_operand(const context_in<Space>& context, entries_pointer A)
      : entries(A), approximation(A), work(A->num_entries) {
    // The matrix is optimized once the products so far would have paid for that.
    struct products {
      int count = 0;
      optimized_matrix<I, V, Space> optimized;
    };
    map = by_columns<V>([context, A, state = std::make_shared<products>()](const V* x, V* y) {
      constexpr int worth_optimizing = is_on_gpu<in_space<Space>> ? 20 : 100;
      const auto exec = policy_of(context);
      const range from{x, A->num_cols};
      const range to{y, A->num_rows};
      if (state->count > worth_optimizing) return cusp::multiply(exec, state->optimized, from, to);
      if (state->count++ == worth_optimizing) state->optimized = {exec, view(*A)};
      cusp::multiply(exec, view(*A), from, to);
    });
    if (gains_from_interleaving(A->num_rows, work, is_on_gpu<in_space<Space>>))
      map = by_groups(context, interleaved_product(context, rows_of(view(*A))), map);
  }

  eigen_operand(const context_in<Space>& context, const engine_matrix& given) {
    if (given.has_entries) *this = {context, system_from_entries<I, V, Space>(context, given)};
    if (!given.apply) return;
    map = map_of<V>(context, given.apply, given.rows);
    entries = nullptr;
    work = larger(work, 20 * given.rows);
  }

  bool is_operator() const { return map && !entries; }
};

// What the methods of one problem share.
template <class I, class V, class Space>
struct eigenproblem {
  using Context = context_in<Space>;
  using operand = eigen_operand<I, V, Space>;

  const Context context;
  const operand K, M;
  const eigen::options options;  // See checked_options.
  const eigen_engine_hints& hints;
  pencil<V, Context> operators;
  eigen_progress& progress;
  eigen::report& report;
  matrix_facts facts = {};

  eigenproblem(const Context& given_context, std::size_t order, operand stiffness, operand mass,
               eigen::options wanted, const eigen_engine_hints& given_hints, bool was_single,
               eigen_progress& so_far, eigen::report& outcome)
      : context(given_context),
        K(std::move(stiffness)),
        M(std::move(mass)),
        options(std::move(wanted)),
        hints(given_hints),
        operators({eigen_name, context, order}, K.map, M.map),
        progress(so_far),
        report(outcome) {
    const bool has_callable =
        K.is_operator() || M.is_operator() || hints.shifted_inverse || hints.mass_inverse;
    if (was_single && has_callable) operators.epsilon = FLT_EPSILON;
    report.tolerance = tolerance().held();
    facts.rows = facts.columns = order;
    facts.entries = larger(K.work, M.work);
    facts.is_complex = is_complex<V>;
    facts.is_on_gpu = is_on_gpu<in_space<Space>>;
  }

  std::size_t order() const { return operators.order; }
  bool has_entries() const { return !K.is_operator() && !M.is_operator(); }

  eigen_tolerance tolerance() const {
    return {*options.tolerance, options.absolute_tolerance, operators.epsilon};
  }

  // Of reading one vector of a block, which on the CPU mostly stays in the cache.
  double vector_seconds() const {
    const auto length = static_cast<double>(order());
    return facts.is_on_gpu ? stream_seconds(facts, 1.35 * length) + 1e-6
                           : stream_seconds(facts, 0.3 * length);
  }

  double product_seconds(const operand& A) const {
    if (!A.map) return 0;
    return stream_seconds(facts, static_cast<double>(A.work + 2 * order())) +
           (facts.is_on_gpu ? 5e-6 : 0);
  }

  // Fills in the facts that the costs of factors and of multigrid need.
  void survey() {
    if (facts.structure.is_known || !K.approximation) return;
    const typename operand::view A = *K.approximation;
    static_cast<matrix_census&>(facts) = row_survey<Space>(context, A).census;
    facts.has_modes = hints.near_null_space.columns != 0 || hints.coordinates.columns != 0;
    facts.structure = sample_structure(local_algebra<I, V, Space>{context}, A, facts);
    const bool is_mass_fuller = M.entries && M.work > K.work;
    facts.structure.fill = estimate_fill(context, rows_of(is_mass_fuller ? *M.entries : A));
  }

  void note(eigen::method_kind method, std::string reason) const {
    report.method = method;
    report.reason = std::move(reason);
  }
};

// The columns of a hint, which has `rows` of them.
template <class V, class Context>
block_storage<V, Context> columns_of(const char* name, const vector_space<V, Context>& space,
                                     const engine_dense& given) {
  if (given.columns != 0 && given.rows != space.rows)
    fail(eigen_name, "there are ", space.rows, " unknowns, but ", name, " has ", given.rows,
         " rows");
  auto block = space.make_block(given.columns);
  set_elements(space.context,
               lay_out<column_major>(block.first, space.rows, block.count, block.pitch),
               lay_out<row_major>(static_cast<const V*>(given.values), space.rows, block.count,
                                  given.pitch));
  const std::vector<double> norms = space.one_norms(block);
  if (!is_finite(std::accumulate(norms.begin(), norms.end(), 0.0)))
    fail(eigen_name, name, " is not finite");
  return block;
}

CUSP_NAMESPACE_END
