// The operator that Krylov-Schur iterates with: M^-1 K, or (K - shift M)^-1 M.
#pragma once

#include <cusp/eigen/detail/choice/inner_solves.h>
#include <cusp/eigen/detail/choice/shifted_factors.h>
#include <cusp/eigen/detail/krylov_schur.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct split_parts_step {
  CUSP_HOST_DEVICE void operator()(const complex<double>& z, double& real,
                                   double& imaginary) const {
    real = z.real();
    imaginary = z.imag();
  }
};

// A map of complex vectors, from one of real vectors. That takes the two parts as a block of two
// vectors, or as the halves of one if it `is_stacked`.
template <class Context, class V>
block_map<complex<double>> complex_map(const Context& context, block_map<V> map,
                                       bool is_stacked = false) {
  using Z = complex<double>;
  if constexpr (is_complex<V>) {
    return map;
  } else {
    if (!map) return {};
    return [context, map, is_stacked](const vector_block<Z>& x, const vector_block<Z>& y) {
      const std::size_t n = x.length;
      const auto parts = make_scratch<V>(context, 4 * n);
      const vector_block<V> all{parts.data(), n, n, 4};
      const vector_block<V> stacked{parts.data(), 2 * n, 2 * n, 2};
      for (std::size_t j = 0; j < x.count; ++j) {
        for_each_element(context, split_parts_step{}, reads(x[j]), writes(all[0]), writes(all[1]));
        is_stacked ? map(stacked.part(0, 1), stacked.part(1, 1))
                   : map(all.part(0, 2), all.part(2, 2));
        for_each_element(context, join_parts_step{}, reads(all[2]), reads(all[3]), writes(y[j]));
      }
    };
  }
}

template <class I, class V, class Space>
class general_operator {
  using Context = context_in<Space>;
  using Z = complex<double>;
  using csr = csr_matrix<I, V, Space>;

 public:
  block_map<V> on_own;  // It is empty where the vectors must be complex.
  block_map<Z> on_complex;
  Z in_use;  // The shift.
  bool refines = false;

  general_operator(eigenproblem<I, V, Space>& problem, const pencil<Z, Context>& complex_operators)
      : problem_(problem), context_(problem.context), complex_operators_(complex_operators) {}

  bool has_factors() const { return factors_.has_value(); }

  void take_standard_form() {
    problem_.note(eigen::method_kind::krylov_schur, "the spectrum may be complex");
    on_own = standard_form(problem_);
    on_complex = complex_map(context_, on_own);
  }

  void invert_at(const Z& shift) {
    problem_.survey();
    const bool is_given = static_cast<bool>(problem_.hints.shifted_inverse);
    problem_.note(eigen::method_kind::shift_invert,
                  is_given ? "you gave the inverse" : "the values are near a shift");
    if (!is_given && problem_.has_entries() && factor_at(shift)) return;
    if (!is_given) problem_.report.reason = "the solves iterate, since there are no factors";
    in_use = shift;
    block_map<V> solve;
    if constexpr (is_complex<V>) {
      solve = inverse_without_factors(problem_, shift);
    } else {
      if (shift.imag() != 0)
        fail(eigen_name, "without factors a complex shift needs a complex matrix");
      solve = inverse_without_factors(problem_, shift.real());
    }
    take_inverse(solve, complex_map(context_, solve));
  }

 private:
  // Returns whether it has factors there or nearby.
  bool factor_at(Z shift) {
    const bool is_stacked = !is_complex<V> && shift.imag() != 0;
    double step = 1e-11 * (complex_operators_.typical_value() + cusp::abs(shift));
    for (int tries = 0; tries < 5; ++tries, shift += step, step *= 100) {
      V value = 1;
      if constexpr (is_complex<V>) {
        value = shift;
      } else if (!is_stacked) {
        value = shift.real();
      }
      try {
        if (is_stacked) stack(shift);
        if (!factors_) {
          factors_.emplace(problem_, *problem_.K.entries, problem_.M.entries.get(),
                           value + V(0.37 * step), false);
        }
        if (factors_->at(value) == nullptr) continue;
      } catch (const runtime_exception&) {
        factors_.reset();
        return false;
      }
      in_use = shift;
      const block_map<V> solve = [this, value](const auto& b, const auto& x) {
        factors_->solve_at(value, b, x, refines);
      };
      take_inverse(is_stacked ? block_map<V>() : solve, complex_map(context_, solve, is_stacked));
      return true;
    }
    fail_singular_pencil(eigen_name);
  }

  // A real matrix takes a complex shift as a real pencil of twice its order, at the shift 1.
  void stack(const Z& shift) {
    const std::size_t n = problem_.order();
    const csr identity = sparse_identity<I, V, Space>(context_, problem_.M.map ? 0 : n);
    const auto K = rows_of(*problem_.K.entries);
    const auto M = problem_.M.map ? rows_of(*problem_.M.entries) : rows_of(identity);
    const V real = shift.real();
    const V imaginary = shift.imag();
    using system = system_matrix<I, V, Space>;
    factors_.reset();
    stacked_[0] = system::owning(two_by_two<I, V, Space>(context_, n, n, {{{K}, {}, {}, {K}}}));
    stacked_[1] = system::owning(two_by_two<I, V, Space>(
        context_, n, n, {{{M, real}, {M, -imaginary}, {M, imaginary}, {M, real}}}));
    factors_.emplace(problem_, *stacked_[0], stacked_[1].get(), V(1.001), false);
  }

  template <class T>
  static block_map<T> after_mass(const pencil<T, Context>& operators, block_map<T> solve) {
    if (!operators.M.apply || !solve) return solve;
    return [&operators, solve](const vector_block<T>& x, const vector_block<T>& y) {
      const auto Mx = operators.make_block(x.count);
      operators.M.apply(x, Mx);
      solve(Mx, y);
    };
  }

  void take_inverse(block_map<V> solve, block_map<Z> complex_solve) {
    on_own = after_mass(problem_.operators, std::move(solve));
    on_complex = after_mass(complex_operators_, std::move(complex_solve));
  }

  eigenproblem<I, V, Space>& problem_;
  const Context& context_;
  const pencil<Z, Context>& complex_operators_;
  std::shared_ptr<const system_matrix<I, V, Space>> stacked_[2];
  std::optional<shifted_factors<I, V, Space>> factors_;
};

CUSP_NAMESPACE_END
