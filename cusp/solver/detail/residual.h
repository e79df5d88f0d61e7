// The true residual of one system A x = b, and the rounding errors that it may hold.
#pragma once

#include <cusp/solver/detail/operator_survey.h>
#include <cusp/solver/detail/verdict.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// "Scaled" means that each row is divided by the sum of its moduli in A.
struct residual_norms {
  double plain = 0, scaled = 0;
  double plain_rounding = 0, scaled_rounding = 0;  // Of epsilon (|A| |x| + |b|).

  // The sums over the rows are of squares.
  CUSP_HOST_DEVICE residual_norms operator+(const residual_norms& other) const {
    return {plain + other.plain, scaled + other.scaled, plain_rounding + other.plain_rounding,
            scaled_rounding + other.scaled_rounding};
  }
};

// The sums are in double precision, so a `float` solve is refined with an exact residual.
template <class V>
struct store_true_residual {
  const V* b;
  V* r;
  double* rounding;

  CUSP_HOST_DEVICE void operator()(std::size_t row,
                                   const typename sum_and_moduli<V>::sum_type& sums) const {
    const promoted_t<V, double> right = b[row];
    r[row] = V(right - sums.first);
    rounding[row] =
        ::cuda::std::numeric_limits<real_t<V>>::epsilon() * (sums.second + cusp::abs(right));
  }
};

// The same for an operator, whose product is in r.
struct subtract_from_b_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(const V& b, const V& terms, V& r, double& rounding) const {
    r = b - r;
    rounding =
        ::cuda::std::numeric_limits<real_t<V>>::epsilon() * (2.0 * cusp::abs(terms) + cusp::abs(b));
  }
};

// The units keep the squares in range.
struct measure_residual_step {
  double plain_unit, scaled_unit;

  template <class V>
  CUSP_HOST_DEVICE residual_norms operator()(const V& r, double rounding, double row_norm) const {
    const auto plain = [&](double size) { return (size / plain_unit) * (size / plain_unit); };
    const auto scaled = [&](double size) {
      const double share = row_norm == 0 ? 0 : size / row_norm / scaled_unit;
      return share * share;
    };
    return {plain(cusp::abs(r)), scaled(cusp::abs(r)), plain(rounding), scaled(rounding)};
  }
};

struct drop_rounding_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(double rounding, V& r) const {
    if (cusp::abs(r) <= 4 * rounding) r = V{};
  }
};

// A Jacobi sweep over the fixed rows.
template <class I, class V>
struct solve_fixed_row_step {
  raw_rows<I, V> A;
  std::size_t first_own;
  const V *b, *x;

  CUSP_HOST_DEVICE void operator()(std::size_t row, const row_traits& traits, V& next) const {
    const std::size_t middle = first_own + row;
    next = x[middle];
    if (traits.kind != equation_kind::fixed) return;
    V rest = b[row];
    for (I k = A.rows[row]; k < A.rows[row + 1]; ++k) {
      if (static_cast<std::size_t>(A.columns[k]) != middle) rest -= A.values[k] * x[A.columns[k]];
    }
    next = rest / entry_at(A, row, middle);
  }
};

// The norms of a right-hand side, or for b = 0 those of a typical residual. Neither is 0.
struct residual_units {
  double plain, scaled;
};

template <class Examined, class V = typename Examined::value_type,
          class Space = typename Examined::memory_space>
class true_residual {
  using context_type = context_in<Space>;

 public:
  const context_type context;
  const Examined& matrix;
  const range<const V*> b;
  const range<V*> x;
  const residual_units units;
  residual_norms norms;     // Of the part in the range of A, as far as the null space shows.
  double whole = HUGE_VAL;  // The plain norm of b - A x.
  double x_norm = 0;
  scratch<V, context_type> r, outside;  // The two parts.
  scratch<double, context_type> rounding;

  true_residual(const context_type& context, const Examined& matrix, range<const V*> b, range<V*> x,
                residual_units units)
      : context(context), matrix(matrix), b(b), x(x), units(units) {}

  // `b_norm` is the plain norm. Even rows are taken to have the mean norm, which spares a pass.
  static residual_units units_of(const context_type& context, const Examined& matrix,
                                 range<const V*> b, double b_norm) {
    if (matrix.facts.has_even_rows()) return {b_norm, b_norm / matrix.facts.mean_norm()};
    const auto scaled = divided_by_norms(context, b, raw_cbegin(matrix.rows.norms));
    const double norm = matrix.norm(context, {scaled.data(), scaled.size()});
    return {b_norm, norm != 0 ? norm : 1};
  }

  template <class Vector>
  double norm_of(const Vector& v) const {
    return matrix.norm(context, {raw_cbegin(v), v.size()});
  }

  // Boundary values go in first. That leaves a system whose other rows set the residual's size, and
  // on which CG works even if the boundary's columns were left in.
  void solve_fixed_rows() {
    const matrix_facts& facts = matrix.facts;
    if (!facts.is_square() || facts.count(equation_kind::fixed) == 0 || facts.coupled() == 0 ||
        facts.is_matrix_free)
      return;
    const auto next = make_scratch<V>(context, x.size());
    const auto known = matrix.with_ghosts(context, {x.first, x.size()});
    for_each_element(context,
                     solve_fixed_row_step<typename Examined::index_type, V>{
                         rows_of(matrix.own_rows()), matrix.first_own(), b.first,
                         known.size() != 0 ? known.data() : x.first},
                     reads(positions(x.size())), reads(matrix.rows.traits), writes(next));
    copy_elements(context, next, x);
  }

  // Replaces x by zero if that leaves less of the scaled residual, and says whether it did.
  bool drop_bad_guess() {
    solve_fixed_rows();
    measure();
    if (std::islessequal(norms.scaled, units.scaled)) return false;
    fill_elements(context, x, V{});
    return true;
  }

  // Projects the null space out of x, and computes everything afresh.
  void measure() {
    matrix.null_space.remove_from(context, x);
    compute();
    if (matrix.outside_range) {
      whole = norm_of(r);
      outside = scratch_copy<V>(context, r);
      remove_outside_range();
      blas::axpy(policy_of(context), r, outside, V(-1));
    }
    const residual_norms squares =
        matrix.sum(sum_elements(context, measure_residual_step{units.plain, units.scaled}, reads(r),
                                reads(rounding), reads(matrix.rows.norms)));
    norms = {units.plain * std::sqrt(squares.plain), units.scaled * std::sqrt(squares.scaled),
             units.plain * std::sqrt(squares.plain_rounding),
             units.scaled * std::sqrt(squares.scaled_rounding)};
    if (!matrix.outside_range) whole = norms.plain;
    x_norm = norm_of(x);
  }

  // Sets r and `rounding` only.
  void compute() {
    if (!std::exchange(is_measured_, true)) {
      r = make_scratch<V>(context, b.size());
      rounding = make_scratch<double>(context, b.size());
    }
    const auto known = matrix.with_ghosts(context, {x.first, x.size()});
    if (b.size() == 0) return;
    if constexpr (Examined::is_whole) {
      if (const auto& callable = matrix.A->callable) {
        const auto terms = sizes_of_terms<V, Space>(context, *callable, x.first);
        callable->apply(context, x.first, r.data());
        return for_each_element(context, subtract_from_b_step{}, reads(b), reads(terms), updates(r),
                                writes(rounding));
      }
    }
    const auto& A = matrix.own_rows();
    const element_or_one<V> elements{known.size() != 0 ? known.data() : x.first};
    csr_spmv(context, rows_of(A), tabulated(A.num_cols, elements).first, sum_and_moduli<V>{},
             store_true_residual<V>{b.first, r.data(), rounding.data()});
  }

  // Spares measure() for a matrix with even rows, where a method has just taken the plain norm.
  void take(double plain) {
    x_norm = norm_of(x);
    whole = plain;
    const double noise = std::numeric_limits<real_t<V>>::epsilon() * x_norm;
    norms = {plain, plain / matrix.facts.mean_norm(), noise * matrix.facts.mean_norm(), noise};
  }

  void require_measured() {
    if (!is_measured_) measure();
  }

  bool is_rounding(double roundings) const {
    return norms.plain <= roundings * norms.plain_rounding &&
           norms.scaled <= roundings * norms.scaled_rounding;
  }

  // The rounding errors of huge rows would otherwise be all that a correction sees.
  void drop_rounding() {
    for_each_element(context, drop_rounding_step{}, reads(rounding), updates(r));
  }

  void remove_outside_range() {
    if (matrix.outside_range) matrix.outside_range->remove_from(context, prefix(r, r.size()));
  }

 private:
  bool is_measured_ = false;
};

CUSP_NAMESPACE_END
