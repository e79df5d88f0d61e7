// The engine of one device, behind the interface of plain types.
#pragma once

#include <cusp/solver/detail/aids.h>
#include <cusp/solver/detail/many_columns.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Checks the arrays, and copies them unless they can serve as they are.
template <class I, class V, class Space>
auto system_from_entries(const context_in<Space>& context, const engine_matrix& given) {
  using system = system_matrix<I, V, Space>;
  const auto entries = entries_of<I, V, Space>(given);
  if ((given.owner || given.may_borrow) &&
      (given.is_canonical || is_canonical(solver_name, context, entries)))
    return std::make_shared<system>(entries, given.owner);
  return system::owning(sorted_copy<V, Space, I>(solver_name, policy_of(context), entries));
}

template <class I, class V, class Space>
auto system_without_entries(const context_in<Space>& context, std::size_t rows,
                            std::size_t columns) {
  csr_matrix<I, V, Space> none;
  resize_unfilled(none, rows, columns, 0);
  fill_elements(context, none.row_offsets, I{});
  return system_matrix<I, V, Space>::owning(std::move(none));
}

template <class I, class V, class Space>
auto system_from(const context_in<Space>& context, const engine_matrix& given) {
  if (!given.apply) return system_from_entries<I, V, Space>(context, given);
  using callable = user_operator<engine_operator<V, Space>>;
  auto system = system_without_entries<I, V, Space>(context, given.rows, given.columns);
  system->callable = std::make_shared<callable>(given.rows, given.columns, given.apply);
  if (given.apply_adjoint)
    system->callable_adjoint =
        std::make_shared<callable>(given.columns, given.rows, given.apply_adjoint);
  if (given.has_entries) system->approximation = system_from_entries<I, V, Space>(context, given);
  return system;
}

template <class I, class V, class Space>
class local_engine final : public any_engine {
  using context_type = context_in<Space>;
  using engine_type = solver_engine<examined_matrix<I, V, Space>>;
  using system = system_matrix<I, V, Space>;

 public:
  explicit local_engine(const engine_request& request) {
    const auto context = typed<Space>(request.context);
    const engine_matrix& A = request.A;
    check_options(solver_name, request.options, A.rows, A.columns);
    check_operands(request.options, A, request.hints);
    [[maybe_unused]] const auto pooled = pool_arrays(context);
    forward_.emplace(context, system_from<I, V, Space>(context, A), request.options,
                     aids_from<I, V, Space>(context, request.hints, A.columns));
  }

  std::pair<std::size_t, std::size_t> own_shape() const override {
    return {matrix().num_rows, matrix().num_cols};
  }

  solver_options options(const solve_options& changes) const override {
    return forward_->filled_in(changed_by(forward_->given_options(), changes));
  }

  void together(std::size_t, const solve_options& changes,
                const std::function<void()>& work) const override {
    check_options(solver_name, options(changes), matrix().num_rows, matrix().num_cols);
    work();
  }

  std::vector<solver_report> solve(const engine_context& given,
                                   const engine_vectors& untyped_vectors,
                                   const solve_options& changes) override {
    const auto context = typed<Space>(given);
    engine_type& engine = changes.transpose == transpose_kind::none ? *forward_ : adjoint(context);
    const solver_options wanted = changed_by(engine.given_options(), changes);
    const matrix_facts& facts = engine.examined().facts;
    const system_vectors<V> vectors{untyped_vectors, facts.rows, facts.columns};
    if constexpr (is_complex<V>) {
      if (changes.transpose == transpose_kind::transpose)
        return solve_conjugated(context, engine, wanted, vectors);
    }
    return solve_columns(context, engine, wanted, vectors);
  }

  void update_values(const engine_context& given, const engine_matrix& A) override {
    const auto context = typed<Space>(given);
    if (A.is_distributed) fail(solver_name, "only one of the matrices is distributed");
    if (std::pair(A.rows, A.columns) != own_shape()) {
      fail(solver_name, "the matrix was ", matrix().num_rows, " x ", matrix().num_cols,
           " but is now ", A.rows, " x ", A.columns);
    }
    check_operator(forward_->given_options(), A);
    [[maybe_unused]] const auto pooled = pool_arrays(context);
    const auto fresh = system_from<I, V, Space>(context, A);
    const bool has_same_pattern = !fresh->callable == !matrix().callable &&
                                  pattern_of(solver_name, context, fresh->known_entries()) ==
                                      pattern_of(solver_name, context, matrix().known_entries());
    adjoint_.reset();
    forward_->update_values(context, fresh, has_same_pattern);
  }

  double take_setup_seconds() override {
    return std::exchange(setup_seconds_, 0) + forward_->take_setup_seconds() +
           (adjoint_ ? adjoint_->take_setup_seconds() : 0);
  }

  void retire(const engine_context& given) override {
    [[maybe_unused]] const auto pooled = pool_arrays(typed<Space>(given));
    adjoint_.reset();
    forward_.reset();
  }

 private:
  const system& matrix() const { return *forward_->examined().A; }

  // The engine of A^H, which is made for the first solve that needs it.
  engine_type& adjoint(const context_type& context) {
    if (adjoint_) return *adjoint_;
    const stopwatch clock;
    [[maybe_unused]] const auto pooled = pool_arrays(context);
    const matrix_facts& facts = forward_->examined().facts;
    solver_aids<I, V, Space> aids{
        {}, {}, {}, forward_->aids().fields, adjoint_preconditioner(context)};
    aids.gradient = forward_->aids().gradient;
    aids.are_modes_by_node = forward_->aids().are_modes_by_node;
    if (aids.gradient)
      cusp::copy(policy_of(context), forward_->aids().coordinates, aids.coordinates);
    forward_->keep_factors_current(context);
    solver_options options = forward_->given_options();
    // A's null vectors are those of its adjoint only if it is Hermitian.
    if (facts.is_hermitian && facts.count(equation_kind::fixed) == 0) {
      if (forward_->aids().null_space.num_cols != 0)
        cusp::copy(policy_of(context), forward_->aids().null_space, aids.null_space);
    } else if (options.null_space == null_space_kind::constant) {
      options.null_space = null_space_kind::automatic;
    }
    if (facts.is_square() && forward_->aids().modes.num_cols != 0)
      cusp::copy(policy_of(context), forward_->aids().modes, aids.modes);
    adjoint_.emplace(context, adjoint_system(context), options, std::move(aids), &*forward_);
    setup_seconds_ += clock.seconds();
    return *adjoint_;
  }

  std::shared_ptr<system> adjoint_system(const context_type& context) const {
    const system& A = matrix();
    const auto adjoint_entries = [&] {
      return system::owning(adjoint_of(context, A.known_entries()));
    };
    if (!A.callable) return adjoint_entries();
    if (!A.callable_adjoint) fail(solver_name, "a transposed solve needs the operator's adjoint");
    auto result = system_without_entries<I, V, Space>(context, A.num_cols, A.num_rows);
    result->callable = A.callable_adjoint;
    result->callable_adjoint = A.callable;
    if (A.approximation) result->approximation = adjoint_entries();
    return result;
  }

  stage_pointer<I, V, Space> adjoint_preconditioner(const context_type& context) const {
    const auto& given = forward_->aids().preconditioner;
    if (!given) return nullptr;
    if (auto adjoint = given->adjoint(context)) return adjoint;
    if (!is_roughly_hermitian<V, Space>(context, *given))
      fail(solver_name, "a transposed solve needs the preconditioner's adjoint");
    return given;
  }

  // A^T x = b is A^H conj(x) = conj(b).
  static std::vector<solver_report> solve_conjugated(const context_type& context,
                                                     engine_type& adjoint, solver_options options,
                                                     const system_vectors<V>& given) {
    const auto conjugated = [&](const auto& column_at, std::size_t rows, std::size_t count) {
      auto copy = make_scratch<V>(context, rows * count);
      for (std::size_t j = 0; j < count; ++j)
        copy_elements(context, column_at(j), range{copy.data() + j * rows, rows});
      for_each_element(context, conjugate_step{}, updates(copy));
      return copy;
    };
    const std::size_t rows = given.rows;
    const std::size_t columns = given.columns;
    if (options.callback) {
      options.callback = [&, callback = options.callback](solver_progress progress) {
        const range own{static_cast<const V*>(progress.x), columns};
        const auto iterate = conjugated([&](std::size_t) { return own; }, columns, 1);
        context.wait();
        progress.x = iterate.data();
        return callback(progress);
      };
    }
    const auto right = conjugated([&](std::size_t j) { return given.b(j); }, rows, given.count());
    const auto left = conjugated([&](std::size_t j) { return given.x(j); }, columns, given.count());
    const system_vectors<V> copies{
        {given.count(), right.data(), rows, left.data(), columns}, rows, columns};
    std::vector<solver_report> reports = solve_columns(context, adjoint, options, copies);
    for_each_element(context, conjugate_step{}, updates(left));
    for (std::size_t j = 0; j < given.count(); ++j) copy_elements(context, copies.x(j), given.x(j));
    return reports;
  }

  std::optional<engine_type> forward_, adjoint_;
  double setup_seconds_ = 0;
};

CUSP_NAMESPACE_END
