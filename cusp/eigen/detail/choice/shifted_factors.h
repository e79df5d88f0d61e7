// The factors of K - shift M for any shift, from one analysis.
#pragma once

#include <cusp/eigen/detail/choice/operands.h>
#include <cusp/eigen/detail/choice/shifted_matrix.h>
#include <cusp/eigen/detail/shift_invert.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space>
class shifted_factors final : public shifted_solves<V> {
  using view = csr_view<I, V, Space>;
  using block = vector_block<V>;
  using factors = direct_solver<V, Space>;

 public:
  // M is null for the identity. Throws runtime_exception if the factors would pass a limit.
  shifted_factors(eigenproblem<I, V, Space>& problem, const view& K, const view* M,
                  const V& any_shift, bool is_hermitian)
      : context_(problem.context),
        problem_(problem),
        matrix_(context_, K, M),
        options_(problem.options.solver.direct),
        may_lack_symmetry_(is_hermitian) {
    options_.precision = factor_precision::full;
    if (options_.operation_limit == HUGE_VAL)
      options_.operation_limit = most_chosen_operations(problem.facts);
    // The vectors need room too.
    if (options_.memory_limit == 0)
      options_.memory_limit = 0.8 * memory_limit_of(context_, options_);
    analyze(any_shift);
    const direct_statistics size = analysed_.statistics();
    keeps_two_ = 3 * size.bytes < memory_limit_of(context_, options_);
    problem.facts.structure.fill.is_mesh = true;  // The estimate is exact now.
    const double sides = is_hermitian ? 1 : 2;
    problem.facts.structure.fill.operations = size.operations / (is_complex<V> ? 4 : sides);
    problem.facts.structure.fill.entries = static_cast<double>(size.factor_entries) / sides;
    const factor_price price(problem.facts);
    this->factor_seconds = price.of_new_values();
    this->solve_seconds = price.solve / 2 + problem.product_seconds(problem.M);
    this->vector_seconds = problem.vector_seconds();
  }

  bool has_factors() const override { return true; }

  std::optional<std::size_t> negatives_at(double shift) override {
    const factors* const made = at(shift);
    if (made == nullptr) return std::nullopt;
    return direct_access::negative_pivots(*made, context_);
  }

  void solve(double shift, const block& b, const block& x, bool refines) override {
    solve_at(V(shift), b, x, refines);
  }

  // The matrix is known to be regular at that shift.
  void solve_at(const V& shift, const block& b, const block& x, bool refines) {
    const factors* const made = at(shift);
    if (made == nullptr)
      fail<runtime_exception>(eigen_name, "the shifted matrix has turned singular");
    in_use_ = shift;
    const auto adjacent = make_scratch<V>(context_, b.count == 1 ? 0 : b.count * b.length);
    const block work{b.count == 1 ? x.first : adjacent.data(), b.length, b.length, b.count};
    copy_block(context_, b, work);
    direct_access::solve_in_place(*made, context_, work.first, b.count, refines);
    if (b.count != 1) copy_block(context_, work, x);
  }

  // They are null if the matrix is singular there, and valid until the next call.
  const factors* at(const V& shift) {
    for (const auto& [kept_shift, kept] : kept_) {
      if (kept_shift == shift) return &kept;
    }
    const auto is_dropped = [&](const auto& kept) { return !keeps_two_ || kept.first != in_use_; };
    kept_.erase(std::remove_if(kept_.begin(), kept_.end(), is_dropped), kept_.end());
    factors fresh = analysed_;
    ++problem_.report.factorizations;
    try {
      fresh.update_values(policy_of(context_), matrix_.at(shift));
    } catch (const invalid_input_exception&) {
      return nullptr;
    }
    if (!needs_hermitian_parts(fresh)) return &kept_.emplace_back(shift, std::move(fresh)).second;
    return at(shift);
  }

 private:
  void analyze(const V& shift) {
    try {
      do {
        analysed_.analyze(policy_of(context_), matrix_.at(shift), options_);
      } while (needs_hermitian_parts(analysed_));
    } catch (const invalid_input_exception&) {
      fail_singular_pencil(eigen_name);
    }
  }

  // A file with few digits is less symmetric than the direct solver allows, but inertia needs that.
  bool needs_hermitian_parts(const factors& made) {
    if (!may_lack_symmetry_ || direct_access::is_hermitian(made)) return false;
    may_lack_symmetry_ = false;
    matrix_.make_hermitian();
    return true;
  }

  context_in<Space> context_;
  eigenproblem<I, V, Space>& problem_;
  shifted_matrix<I, V, Space> matrix_;
  direct_options options_;
  bool may_lack_symmetry_;
  factors analysed_;
  bool keeps_two_ = false;
  std::vector<std::pair<V, factors>> kept_;
  V in_use_ = V(NAN);  // The shift of the last solve.
};

CUSP_NAMESPACE_END
