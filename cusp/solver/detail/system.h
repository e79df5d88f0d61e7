// A solver's matrix, with what has been found out about it.
#pragma once

#include <cusp/detail/backend/pooled_arrays.h>
#include <cusp/elementwise.h>
#include <cusp/precond/aggregation/rigid_body_modes.h>
#include <cusp/solver/detail/iterate.h>
#include <cusp/solver/detail/null_space.h>
#include <cusp/solver/hints.h>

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
  using matrix_type = csr;
  using value_type = V;
  using memory_space = Space;
  using set_up_type = solver_set_up<I, V, Space>;
  static constexpr bool is_whole = true;  // So it can be factored or transposed.

  std::shared_ptr<const csr> A;  // It has sorted rows and no duplicates.
  row_survey<Space> rows;
  matrix_facts facts;
  projector<I, V, Space> null_space;
  // The null space of the adjoint, which no A x has a part of. Null while it is unknown.
  std::shared_ptr<const projector<I, V, Space>> outside_range;
  bool has_tried_adjoint = false;

  examined_matrix(const context_type& context, std::shared_ptr<const csr> matrix,
                  const solver_options& options, const array2d<V, Space>& given_null_space)
      : A(std::move(matrix)), rows(context, *A) {
    facts = {rows.census, A->num_rows, A->num_cols, A->num_entries};
    facts.is_on_gpu = !std::is_same_v<context_type, cpu_context>;
    if (facts.not_finite || A->num_rows == 0) return;
    const bool is_square = facts.is_square();
    facts.has_given_null_space =
        given_null_space.num_cols != 0 || options.null_space == null_space_kind::constant;
    if (A->num_rows > A->num_cols) {
      facts.may_have_uneven_columns =
          needs_scaling(row_survey<Space>(context, adjoint(context)).census);
    }
    if (is_square && facts.count(equation_kind::empty) != 0) fill_empty_rows(context);
    may_float_ =
        is_square && options.null_space != null_space_kind::none && given_null_space.num_cols == 0;
    if (may_float_ && facts.is_like_saddle_point())
      add_constant_pressure(context, *A, rows, null_space);
    // A matrix with some anchored rows is searched only if a solve fails, since most are connected.
    if (facts.balanced == static_cast<double>(A->num_rows)) find_floating_components(context);
    add_given_null_space(context, *this, options, given_null_space, given_null_space.num_cols);
    may_float_ &= options.null_space == null_space_kind::automatic;
    if (solver_rules::needs_symmetry(options) || null_space.dimension() != 0)
      test_symmetry(context);
  }

  // This process's rows, and the column of their first diagonal entry.
  const csr& own_rows() const { return *A; }
  static std::size_t first_own() { return 0; }
  static std::size_t first_row() { return 0; }  // Among those of all processes.
  std::size_t own_columns() const { return A->num_cols; }

  static void together(std::size_t, const std::function<void()>& work) { work(); }

  template <class Total>
  static Total sum(const Total& own) {
    return own;
  }

  static double norm(const context_type& context, range<const V*> x) {
    return blas::nrm2(policy_of(context), x);
  }

  void multiply(const context_type& context, range<const V*> x, range<V*> y) const {
    cusp::multiply(policy_of(context), *A, x, y);
  }

  double imbalance(const context_type& context, range<const V*> z) const {
    return imbalance_along(context, *A, z.first);
  }

  // x as own_rows() multiplies it, if that is not x itself.
  static scratch<V, context_type> with_ghosts(const context_type&, range<const V*>) { return {}; }

  void iterate(const context_type& context, const set_up_type& set_up, std::size_t restart,
               range<V*> x, range<const V*> b, monitor<V>& monitor) const {
    detail::iterate(context, set_up, restart, *A, x, b, monitor);
  }

  std::unique_ptr<set_up_type> set_up(const context_type& context, const candidate& choice,
                                      const solver_options& options,
                                      const array2d<V, Space>& modes) const {
    const csr tied = needs_pins(choice) ? pinned(context) : csr();
    return std::make_unique<set_up_type>(context, *A, needs_pins(choice) ? tied : regular(), choice,
                                         options, modes);
  }

  // Gives a set-up these values. Returns false if it must be made anew.
  bool update(const context_type& context, set_up_type& earlier) const {
    return filled_.num_rows == 0 && !needs_pins(earlier.choice) &&
           earlier.update_values(context, *A);
  }

  csr adjoint(const context_type& context) const {
    csr result;
    cusp::adjoint(policy_of(context), *A, result);
    return result;
  }

  // Returns whether that added to the null space.
  bool find_floating_components(const context_type& context) {
    const std::size_t before = null_space.dimension();
    if (std::exchange(may_float_, false)) add_floating_components(context, *A, rows, null_space);
    return null_space.dimension() != before;
  }

  // The fixed rows hide their columns from the test, so the null space is checked too.
  void test_symmetry(const context_type& context) {
    facts.is_hermitian = seems_hermitian(context, *this);
    facts.has_null_space = null_space.dimension() != 0;
    outside_range.reset();
    if (!facts.has_null_space || A->num_rows != A->num_cols) return;
    const csr transposed = adjoint(context);
    bool is_shared = true;
    null_space.for_each_piece([&](const auto& z, const I*, std::size_t) {
      is_shared &= imbalance_along(context, transposed, raw_cbegin(z)) <=
                   2 * imbalance_along(context, *A, raw_cbegin(z)) + rounding_imbalance<V>;
    });
    if (is_shared) outside_range = std::make_shared<const projector<I, V, Space>>(null_space);
  }

 private:
  // The matrix for preconditioners, which need a diagonal.
  const csr& regular() const { return filled_.num_rows != 0 ? filled_ : *A; }

  bool needs_pins(const candidate& choice) const {
    return choice.factors() && facts.has_null_space && facts.is_square();
  }

  // A regular matrix with the same solution for any b in A's range: one unknown of each null vector
  // is tied to zero. That is for the direct solver, so the rows are picked on the host.
  csr pinned(const context_type& context) const {
    const std::vector<I> pins = null_space.largest_rows(context);
    const auto raised = make_scratch<I>(context, pins.size());
    context.transfer(raised.data(), pins.data(), pins.size() * sizeof(I));
    return with_raised_diagonal(context, regular(), {raised.data(), raised.size()});
  }

  // `base` with 1 added to the diagonal of the given rows, which rise, in the units of each row.
  csr with_raised_diagonal(const context_type& context, const csr& base,
                           range<const I*> raised) const {
    csr extra;
    resize_unfilled(extra, A->num_rows, A->num_cols, raised.size());
    compress_indices(context, raised, extra.row_offsets);
    copy_elements(context, raised, extra.column_indices);
    for_each_element(context,
                     unit_of_row_step{facts.usual_sign() == equation_kind::positive ? 1 : -1},
                     reads(gathered(rows.norms, raised)), writes(extra.values));
    cusp::add(policy_of(context), base, extra, extra);
    return extra;
  }

  void fill_empty_rows(const context_type& context) {
    const auto empty =
        select_positions<I>(context, A->num_rows, is_empty_row{raw_cbegin(rows.traits)});
    filled_ = with_raised_diagonal(context, *A, {empty.data(), empty.size() - 1});
  }

  csr filled_;
  bool may_float_ = false;
};

// Checks the hints' shapes. Returns whether the coordinates are of nodes with several unknowns.
template <class V, class Space>
bool check_hints(const solver_hints<V, Space>& hints, std::size_t unknowns) {
  for (const auto* vectors : {&hints.null_space, &hints.near_null_space}) {
    if (vectors->num_cols != 0 && vectors->num_rows != unknowns) {
      fail(solver_name, "there are ", unknowns, " unknowns, but ",
           vectors == &hints.null_space ? "null_space" : "near_null_space", " is ",
           vectors->num_rows, " x ", vectors->num_cols);
    }
  }
  const auto& points = hints.coordinates;
  const bool is_scalar = points.num_cols == 0 || points.num_rows == unknowns;
  if (!is_scalar && points.num_rows * points.num_cols != unknowns) {
    fail(solver_name, "there are ", unknowns, " unknowns, but the coordinates are ",
         points.num_rows, " x ", points.num_cols, "; they need a row for each node");
  }
  return !is_scalar;
}

// Multigrid's near-nullspace vectors, if there are any.
template <class V, class Space>
array2d<V, Space> modes_from(const context_in<Space>& context, const solver_hints<V, Space>& hints,
                             std::size_t unknowns) {
  const bool has_nodes = check_hints(hints, unknowns);
  array2d<V, Space> modes;
  if (hints.near_null_space.num_cols != 0) {
    cusp::copy(policy_of(context), hints.near_null_space, modes);
  } else if (has_nodes) {
    precond::aggregation::rigid_body_modes(policy_of(context), hints.coordinates, modes);
  }
  return modes;
}

CUSP_NAMESPACE_END
