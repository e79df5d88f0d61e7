// A solver's matrix, with what has been found out about it.
#pragma once

#include <cusp/elementwise.h>
#include <cusp/solver/detail/field_hint.h>
#include <cusp/solver/detail/fill_estimate.h>
#include <cusp/solver/detail/iterate.h>
#include <cusp/solver/detail/null_space.h>
#include <cusp/solver/detail/operator_survey.h>
#include <cusp/solver/detail/ranking.h>
#include <cusp/solver/detail/set_up.h>
#include <cusp/solver/detail/structure.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct is_empty_row {
  const row_traits* traits;
  CUSP_HOST_DEVICE bool operator()(std::size_t row) const {
    return traits[row].kind == equation_kind::empty;
  }
};

struct unit_of_row_step {
  int sign;
  template <class V>
  CUSP_HOST_DEVICE void operator()(double row_norm, V& value) const {
    value = V(sign * (row_norm == 0 ? 1 : row_norm));
  }
};

// `count` is the number of given vectors, which a rank with no rows cannot tell from its own.
template <class Context, class Examined, class V, class Space>
void add_given_null_space(const Context& context, Examined& matrix, const solver_options& options,
                          const array2d<V, Space>& given, std::size_t count) {
  const std::size_t size = matrix.own_columns();
  for (std::size_t j = 0; j < count + (options.null_space == null_space_kind::constant); ++j) {
    const auto z = j < count && size != 0 ? scratch_copy<V>(context, given.column(j))
                                          : filled(context, size, V(1));
    const double imbalance = matrix.imbalance(context, {z.data(), size});
    if (!(imbalance <= 1e-6)) {
      fail(solver_name, j < count ? concatenate("column ", j, " of null_space") : "the constant",
           " is no null vector: its product with the matrix keeps ", imbalance,
           " of the size of its terms");
    }
    matrix.null_space.add(context, prefix(z, size));
  }
}

// solver_engine and attempt_run reach their matrix only through this class, or its counterpart for
// MPI's ranks.
template <class I, class V, class Space>
class examined_matrix {
  using context_type = context_in<Space>;

 public:
  using csr = csr_matrix<I, V, Space>;
  using view = csr_view<I, V, Space>;
  using matrix_type = system_matrix<I, V, Space>;
  using aids_type = solver_aids<I, V, Space>;
  using index_type = I;
  using value_type = V;
  using memory_space = Space;
  using set_up_type = solver_set_up<I, V, Space>;
  static constexpr bool is_whole = true;  // So it can be factored or transposed.

  std::shared_ptr<const matrix_type> A;  // It has sorted rows and no duplicates.
  row_survey<Space> rows;
  matrix_facts facts;
  projector<I, V, Space> null_space;
  // The null space of the adjoint, which no A x has a part of. Null while it is unknown.
  std::shared_ptr<const projector<I, V, Space>> outside_range;
  bool has_tried_adjoint = false;

  examined_matrix(const context_type& context, std::shared_ptr<const matrix_type> matrix,
                  const solver_options& options, const aids_type& aids)
      : A(std::move(matrix)),
        rows(A->callable ? survey_operator(context, *A->callable)
                         : row_survey<Space>(context, own_rows())) {
    facts = {rows.census, A->num_rows, A->num_cols, A->known_entries().num_entries};
    facts.is_complex = is_complex<V>;
    facts.is_on_gpu = !std::is_same_v<context_type, cpu_context>;
    facts.has_given_null_space =
        aids.null_space.num_cols != 0 || options.null_space == null_space_kind::constant;
    if (facts.not_finite || A->num_rows == 0) return;
    A->callable ? examine_operator(context, options)
                : examine_entries(context, options, aids.null_space.num_cols != 0);
    add_given_null_space(context, *this, options, aids.null_space, aids.null_space.num_cols);
    may_float_ &= options.null_space == null_space_kind::automatic;
    if (ranking::needs_symmetry(options) || null_space.dimension() != 0) test_symmetry(context);
    examine_aids(context, aids);
  }

  // This process's rows, and the column of their first diagonal entry.
  const view& own_rows() const { return *A; }
  static std::size_t first_own() { return 0; }
  static std::size_t first_row() { return 0; }  // Among those of all processes.
  std::size_t own_columns() const { return A->num_cols; }

  // Whether decide() is true on any rank.
  static bool on_any_rank(const std::function<bool()>& decide) { return decide(); }

  template <class Total>
  static Total sum(const Total& own) {
    return own;
  }

  static double norm(const context_type& context, range<const V*> x) {
    return blas::nrm2(policy_of(context), x);
  }

  void multiply(const context_type& context, range<const V*> x, range<V*> y) const {
    A->callable ? A->callable->apply(context, x.first, y.first)
                : cusp::multiply(policy_of(context), own_rows(), x, y);
  }

  double imbalance(const context_type& context, range<const V*> z) const {
    return A->callable ? imbalance_along(context, *A->callable, z.first)
                       : imbalance_along(context, own_rows(), z.first);
  }

  // x as own_rows() multiplies it, if that is not x itself.
  static scratch<V, context_type> with_ghosts(const context_type&, range<const V*>) { return {}; }

  void iterate(const context_type& context, const set_up_type& set_up, std::size_t restart,
               range<V*> solution, range<const V*> right, monitor<V>& monitor) const {
    auto x = view_in<Space>(solution);
    const auto b = view_in<Space>(right);
    using call =
        krylov_call<matrix_type, decltype(x), decltype(view_in<Space>(right)), stage<I, V, Space>>;
    call{policy_of(context),    *A, x, b, monitor, *set_up.M, restart, set_up.A_adjoint.get(),
         set_up.M_adjoint.get()}
        .run(set_up.choice.method);
  }

  std::unique_ptr<set_up_type> set_up(const context_type& context, const candidate& choice,
                                      const solver_options& options, const aids_type& aids,
                                      stage_pointer<I, V, Space> inherited) const {
    const examined_matrix& source = approximation_ ? *approximation_ : *this;
    const bool is_pinned = source.needs_pins(choice) && !inherited;
    const csr tied = is_pinned ? source.pinned(context) : csr();
    const bool is_as_given = choice.method == method_kind::qr || choice.is_damped ||
                             (!is_pinned && source.filled_.num_rows == 0);
    const view entries =
        is_as_given ? source.own_rows() : view_of(is_pinned ? tied : source.filled_);
    const solver_options hinted = fields_.applied_to(options, choice.preconditioner);
    const stage_input<I, V, Space> input{
        policy_of(context),        entries, choice, hinted, aids, is_as_given && !A->callable,
        facts.structure.components};
    return std::make_unique<set_up_type>(*A, input, std::move(inherited));
  }

  // Gives a set-up these values. Returns false if it must be made anew.
  bool update(const context_type& context, set_up_type& earlier) const {
    if (approximation_) return approximation_->update(context, earlier);
    if (needs_pins(earlier.choice)) {
      return earlier.choice.preconditioner != preconditioner_kind::ilut &&
             earlier.update_values(context, view_of(pinned(context)));
    }
    return filled_.num_rows == 0 && earlier.update_values(context, own_rows());
  }

  // A `fill` that is known spares the search.
  void find_structure(const context_type& context, bool needs_fill, const fill_estimate* fill) {
    const view& entries = approximation_ ? approximation_->own_rows() : own_rows();
    facts.structure = sample_structure(local_algebra<I, V, Space>{context}, entries, facts);
    if (needs_fill) facts.structure.fill = fill ? *fill : estimate_fill(context, rows_of(entries));
  }

  // Returns whether that added to the null space.
  bool find_floating_components(const context_type& context) {
    const std::size_t before = null_space.dimension();
    if (std::exchange(may_float_, false))
      add_floating_components(context, own_rows(), rows, null_space);
    return null_space.dimension() != before;
  }

  // The fixed rows hide their columns from the test, so the null space is checked too.
  void test_symmetry(const context_type& context) {
    // CG needs a symmetric preconditioner too.
    facts.is_hermitian = seems_hermitian(context, *this) &&
                         (!approximation_ || seems_hermitian(context, *approximation_));
    facts.has_null_space = null_space.dimension() != 0;
    outside_range.reset();
    if (!facts.has_null_space || A->num_rows != A->num_cols) return;
    if (A->callable ? facts.is_hermitian : shares_null_space_with_adjoint(context))
      outside_range = std::make_shared<const projector<I, V, Space>>(null_space);
  }

 private:
  void examine_entries(const context_type& context, const solver_options& options,
                       bool has_given_vectors) {
    if (A->num_rows > A->num_cols) {
      const csr adjoint = adjoint_of(context, own_rows());
      facts.may_have_uneven_columns =
          needs_scaling(row_survey<Space>(context, view_of(adjoint)).census);
    }
    if (!facts.is_square()) return;
    if (facts.count(equation_kind::empty) != 0) fill_empty_rows(context);
    may_float_ = options.null_space != null_space_kind::none && !has_given_vectors;
    if (may_float_ && facts.is_like_saddle_point())
      add_constant_pressure(context, own_rows(), rows, null_space);
    // A matrix with some anchored rows is searched only if a solve fails, since most are connected.
    if (facts.balanced == static_cast<double>(A->num_rows)) find_floating_components(context);
  }

  // The approximation says which preconditioner suits, and nothing of the operator's null space.
  void examine_operator(const context_type& context, const solver_options& options) {
    facts.is_matrix_free = true;
    facts.has_entries = A->approximation != nullptr;
    facts.has_adjoint = A->callable_adjoint != nullptr;
    facts.may_have_uneven_columns = false;
    if (!facts.has_entries) return;
    solver_options for_entries = options;
    for_entries.null_space = null_space_kind::automatic;
    approximation_ = std::make_shared<const examined_matrix>(context, A->approximation, for_entries,
                                                             aids_type{});
    matrix_census census = approximation_->facts;
    census.norms = census.sums = facts.norms;
    census.least_norm = facts.least_norm;
    census.largest_norm = facts.largest_norm;
    static_cast<matrix_census&>(facts) = census;
  }

  void examine_aids(const context_type& context, const aids_type& aids) {
    facts.has_modes = aids.modes.num_cols != 0;
    facts.has_gradient = aids.gradient != nullptr;
    if (aids.preconditioner) {
      facts.has_user_preconditioner = true;
      facts.has_adjoint &= aids.preconditioner->adjoint(context) != nullptr;
      facts.is_user_preconditioner_hermitian =
          facts.is_hermitian && is_roughly_hermitian<V, Space>(context, *aids.preconditioner);
    }
    if (aids.fields.empty() || !facts.has_entries || !facts.is_square()) return;
    fields_ = field_hint(context, aids.fields, {aids.fields.begin(), aids.fields.end()},
                         approximation_ ? approximation_->rows : rows, facts.usual_sign(),
                         sum<std::size_t>);
    facts.has_fields = fields_.splits();
  }

  bool shares_null_space_with_adjoint(const context_type& context) const {
    const csr adjoint = adjoint_of(context, own_rows());
    bool is_shared = true;
    null_space.for_each_piece([&](const auto& z, const I*, std::size_t) {
      is_shared &= imbalance_along(context, view_of(adjoint), raw_cbegin(z)) <=
                   2 * imbalance_along(context, own_rows(), raw_cbegin(z)) + rounding_imbalance<V>;
    });
    return is_shared;
  }

  bool needs_pins(const candidate& choice) const {
    return choice.factors() && !choice.is_damped && facts.has_null_space && facts.is_square();
  }

  // A regular matrix with the same solution for any b in A's range: one unknown of each null vector
  // is tied to zero. That is for the direct solver, so the rows are picked on the host.
  csr pinned(const context_type& context) const {
    const std::vector<I> pins = null_space.largest_rows(context);
    const auto raised = make_scratch<I>(context, pins.size());
    context.transfer(raised.data(), pins.data(), pins.size() * sizeof(I));
    const view regular = filled_.num_rows != 0 ? view_of(filled_) : own_rows();
    return with_raised_diagonal(context, regular, {raised.data(), raised.size()});
  }

  // `base` with 1 added to the diagonal of the given rows, which rise, in the units of each row.
  csr with_raised_diagonal(const context_type& context, const view& base,
                           range<const I*> raised) const {
    csr extra;
    resize_unfilled(extra, A->num_rows, A->num_cols, raised.size());
    compress_indices(context, raised, extra.row_offsets);
    copy_elements(context, raised, extra.column_indices);
    for_each_element(context,
                     unit_of_row_step{facts.usual_sign() == equation_kind::positive ? 1 : -1},
                     reads(gathered(rows.norms, raised)), writes(extra.values));
    csr sum;
    cusp::add(policy_of(context), base, view_of(extra), sum);
    return sum;
  }

  void fill_empty_rows(const context_type& context) {
    const auto empty =
        select_positions<I>(context, A->num_rows, is_empty_row{raw_cbegin(rows.traits)});
    filled_ = with_raised_diagonal(context, own_rows(), {empty.data(), empty.size() - 1});
  }

  csr filled_;  // For preconditioners, which need a diagonal: A with a 1 in each empty row, if any.
  std::shared_ptr<const examined_matrix> approximation_;
  field_hint fields_;
  bool may_float_ = false;
};

CUSP_NAMESPACE_END
