// The outer singular triplets of a matrix or operator, from Hermitian eigenproblems.
//
// A^H A is the quicker, but squares the condition number. The augmented matrix [-a I, A; A^H, 0]
// does not. Each singular value gives it an eigenvalue with lambda (lambda + a) = sigma^2, lambda
// >= 0, and a vector made of u and v. Its other eigenvalues are at most -a, whatever A's shape.
#pragma once

#include <cusp/eigen/detail/choice/hermitian.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space>
class singular_choice {
  using Context = context_in<Space>;
  using operand = eigen_operand<I, V, Space>;
  using block = vector_block<V>;
  using storage = block_storage<V, Context>;
  using part = eigen::part;

  // The matrix or its adjoint, with the space of its products.
  struct side {
    operand A;
    vector_space<V, Context> range;
  };

 public:
  singular_choice(const Context& context, const eigen_request& request, eigen::options options,
                  eigen_progress& progress, eigen_result& result)
      : context_(context),
        request_(request),
        options_(std::move(options)),
        progress_(progress),
        result_(result),
        is_wide_(request.K.rows < request.K.columns),
        tall_{operand(context, request.K), {eigen_name, context, request.K.rows}},
        wide_{adjoint_operand(), {eigen_name, context, request.K.columns}} {
    if (is_wide_) std::swap(tall_, wide_);
  }

  void run() {
    const bool has_entries = !tall_.A.is_operator();
    const bool may_factor = has_entries && (options_.method == eigen::method_kind::automatic ||
                                            options_.method == eigen::method_kind::shift_invert);
    size_ = wide_.range.with_sizes(normal_map(tall_, wide_));
    if (std::isnan(size_.typical)) return end_without_values();
    norm_ = std::sqrt(sum_elements(context_, largest_magnitude{}, reads(size_.row_norms)).first);
    tolerance_ = {*options_.tolerance, options_.absolute_tolerance,
                  request_.was_single && !has_entries ? FLT_EPSILON : DBL_EPSILON};
    const bool is_small = tall_.A.work + tall_.range.rows < 2000;
    const bool begins_with_factors =
        may_factor && (options_.which == part::smallest || is_small ||
                       options_.method == eigen::method_kind::shift_invert);
    bool has_passed = begins_with_factors && by_augmented_matrix();
    if (right_.first == nullptr) has_passed = by_normal_equations();
    if (!has_passed && may_factor && !begins_with_factors && !progress_.is_spent())
      has_passed = by_augmented_matrix();
    eigen::report& report = result_.report;
    if (report.status == solver_status::not_finite) return end_without_values();
    report.tolerance = tolerance_.held();
    if ((!has_passed || values_.size() != options_.count) && report.converged())
      report.status = solver_status::precision_limit;
    const auto order = order_by(values_.size(), [&](std::size_t j) { return values_[j]; });
    report.residuals.clear();
    for (const std::size_t j : order) {
      result_.values.emplace_back(values_[j]);
      report.residuals.push_back(residuals_[j]);
    }
    result_.vectors = exported<V>(context_, is_wide_ ? left_ : right_, order);
    result_.left_vectors = exported<V>(context_, is_wide_ ? right_ : left_, order);
  }

 private:
  operand adjoint_operand() const {
    const engine_matrix& A = request_.K;
    if (!A.apply)
      return {context_, system_matrix<I, V, Space>::owning(
                            adjoint_of<I, V, Space>(context_, *tall_.A.entries))};
    if (!A.apply_adjoint) fail(eigen_name, "singular values need the operator's adjoint");
    engine_matrix adjoint{A.columns, A.rows};
    adjoint.apply = A.apply_adjoint;
    return {context_, adjoint};
  }

  static block_map<V> normal_map(const side& first, const side& second) {
    const auto between = std::make_shared<storage>(first.range.make_block(1));
    return [&first, &second, between](const block& x, const block& y) {
      for (std::size_t j = 0; j < x.count; ++j) {
        first.A.map(x.part(j, 1), *between);
        second.A.map(*between, y.part(j, 1));
      }
    };
  }

  eigenpairs<V, Context> hermitian_pairs(operand K, std::size_t order,
                                         const eigen::options& options,
                                         const eigen_engine_hints& hints = {}) {
    eigenproblem<I, V, Space> problem(context_, order, std::move(K), {}, options, hints,
                                      request_.was_single && tall_.A.is_operator(), progress_,
                                      result_.report);
    return hermitian_choice<I, V, Space>(problem, false).run();
  }

  bool by_normal_equations() {
    operand normal;
    normal.map = size_.apply;
    normal.work = 2 * tall_.A.work + 2 * tall_.range.rows;
    eigen_engine_hints hints;
    hints.guess = request_.hints.guess;
    take_right(hermitian_pairs(std::move(normal), wide_.range.rows, options_, hints).vectors);
    return find_left();
  }

  // [-a I, A; A^H, b I]
  std::shared_ptr<const system_matrix<I, V, Space>> augmented(double a, double b) const {
    const auto top = sparse_identity<I, V, Space>(context_, tall_.range.rows);
    const auto bottom = sparse_identity<I, V, Space>(context_, wide_.range.rows);
    return system_matrix<I, V, Space>::owning(two_by_two<I, V, Space>(context_, top.num_rows,
                                                                      bottom.num_rows,
                                                                      {{{rows_of(top), V(-a)},
                                                                        {rows_of(*tall_.A.entries)},
                                                                        {rows_of(*wide_.A.entries)},
                                                                        {rows_of(bottom), V(b)}}}));
  }

  // Values far below a are hard to tell apart, so a follows the largest one that is wanted.
  bool by_augmented_matrix() {
    const bool is_smallest = options_.which == part::smallest;
    eigen::options options = options_;
    options.tolerance = 0;
    options.which = is_smallest ? part::above : part::largest;
    const double least = 1e-9 * norm_;
    for (double a = is_smallest ? larger(std::sqrt(size_.typical) / 100, least) : 0;;) {
      if (is_smallest) options.shift = -a / 8;
      try {
        const std::size_t rows = tall_.range.rows;
        const auto pairs =
            hermitian_pairs({context_, augmented(a, 0)}, rows + wide_.range.rows, options);
        take_right({pairs.vectors.first + rows, wide_.range.rows, pairs.vectors.pitch,
                    pairs.vectors.count});
      } catch (const runtime_exception&) {
        return false;  // There are no factors.
      }
      const double last = values_.empty() ? 0 : values_.back();
      if (last >= a / 30 || last <= floor() || a == least || progress_.is_spent())
        return find_left();
      a = larger(last, least);
    }
  }

  double floor() const { return 200 * tolerance_.epsilon * norm_; }

  // Rotates the vectors until their images are orthogonal too, by one-sided Jacobi.
  void take_right(const block& X) {
    right_ = orthonormal(wide_.range, X);
    left_ = tall_.range.make_block(X.count);
    tall_.A.map(right_, left_);
    for (int sweep = 0; sweep < 3; ++sweep) {
      auto G = tall_.range.products(left_, left_);
      make_hermitian(G);
      values_.assign(X.count, NAN);
      if (std::isnan(largest_modulus(G))) return;
      values_ = diagonalise_by_rotations(G);
      for (const storage* Y : {&left_, &right_}) combine<V>(context_, *Y, G, *Y);
      for (double& value : values_) value = std::sqrt(std::abs(value));
      if (values_.empty() || values_[0] > values_.back() / 100) return;
    }
  }

  // Returns whether the triplets pass.
  bool find_left() {
    left_ = orthonormal(tall_.range, left_);
    if (measure()) return true;
    if (tall_.A.is_operator() || options_.which != part::smallest) return false;
    try {
      for (std::size_t end = values_.size(); end != 0;)
        end = passes(end - 1) ? end - 1 : damp_left(end);
    } catch (const exception&) {
      return false;  // There are no factors.
    }
    left_ = orthonormal(tall_.range, left_);
    return measure();
  }

  // Dividing A v by a tiny value magnifies its rounding errors. A solve with (a^2 + A A^H) damps
  // those along the larger values. It serves the vectors before `end` whose values are near a, and
  // returns the first of them.
  std::size_t damp_left(std::size_t end) {
    const double a = larger(values_[end - 1], floor());
    direct_options options = options_.solver.direct;
    options.precision = factor_precision::full;
    const direct_solver<V, Space> factors(policy_of(context_),
                                          csr_view<I, V, Space>(*augmented(a, a)), options);
    ++result_.report.factorizations;
    const auto x = make_scratch<V>(context_, factors.num_rows);
    const range top{x.data(), tall_.range.rows};
    for (; end != 0 && (values_[end - 1] > a / 30 || a <= floor()); --end) {
      if (values_[end - 1] <= floor()) tall_.range.randomise(left_.part(end - 1, 1));
      fill_elements(context_, x, V{});
      copy_elements(context_, left_[end - 1], top);
      for (int step = 0; step < 2; ++step) {
        direct_access::solve_in_place(factors, context_, x.data(), 1, true);
        fill_elements(context_, range{top.end(), wide_.range.rows}, V{});
        tall_.range.add(a, top, 0, top, top);
      }
      copy_elements(context_, top, left_[end - 1]);
    }
    return end;
  }

  bool passes(std::size_t j) const {
    return residuals_[j] <= tolerance_.absolute + larger(tolerance_.held() * values_[j], floor());
  }

  // Orthonormal vectors from those, the last first. A vector that adds nothing becomes a random
  // one.
  storage orthonormal(const vector_space<V, Context>& space, const block& X) const {
    metric_basis<V, Context> basis(space, {});
    basis.reserve(X.count);
    for (std::size_t j = X.count; j-- != 0 && basis.is_finite;) {
      copy_block(context_, X.part(j, 1), basis.next(1));
      for (basis.append(1); basis.size() + j != X.count && basis.is_finite; basis.append(1))
        space.randomise(basis.next(1));
    }
    storage result = space.make_block(X.count);
    for (std::size_t j = 0; j < basis.size(); ++j)
      copy_block(context_, basis.vectors(j, 1), result.part(X.count - 1 - j, 1));
    return result;
  }

  // Takes the values and the true residuals, and returns whether all pass.
  bool measure() {
    const std::size_t count = right_.count;
    const storage Av = tall_.range.make_block(count);
    const storage Au = wide_.range.make_block(count);
    tall_.A.map(right_, Av);
    const auto H = tall_.range.products(left_, Av);
    values_.resize(count);
    for (std::size_t j = 0; j < count; ++j) {
      values_[j] = cusp::abs(H(j, j));
      if (values_[j] > DBL_MIN)
        tall_.range.add(H(j, j) / values_[j], left_[j], 0, left_[j], left_[j]);
    }
    wide_.A.map(left_, Au);
    residuals_.resize(count);
    bool have_passed = true;
    const auto exec = policy_of(context_);
    for (std::size_t j = 0; j < count; ++j) {
      tall_.range.add(1, Av[j], -values_[j], left_[j], Av[j]);
      wide_.range.add(1, Au[j], -values_[j], right_[j], Au[j]);
      residuals_[j] = std::hypot(blas::nrm2(exec, Av[j]), blas::nrm2(exec, Au[j])) / std::sqrt(2.0);
      have_passed &= passes(j);
    }
    return have_passed;
  }

  void end_without_values() {
    using pairs = eigenpairs<V, Context>;
    pairs::not_finite(context_, request_.K.rows, options_.count).store_in(context_, result_);
    result_.left_vectors = result_.vectors;
    result_.values.clear();
    pairs::not_finite(context_, request_.K.columns, options_.count).store_in(context_, result_);
    result_.report.status = solver_status::not_finite;
  }

  const Context& context_;
  const eigen_request& request_;
  eigen::options options_;
  eigen_progress& progress_;
  eigen_result& result_;
  bool is_wide_;
  side tall_, wide_;
  sized_operator<V, Context> size_;  // Of A^H A.
  eigen_tolerance tolerance_{};
  double norm_ = 0;       // About that of A.
  storage left_, right_;  // Of the tall one.
  std::vector<double> values_, residuals_;
};

CUSP_NAMESPACE_END
