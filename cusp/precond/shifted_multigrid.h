/// \file
/// Multigrid on a damped copy of Helmholtz's equation.
#pragma once

#include <cusp/precond/detail/local_algebra.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The real part of a row's sum is its share of -k^2 times the mass matrix. Returns how far that is
// below zero relative to the diagonal, and the diagonal's phase, which shows the sign of the loss.
template <class I, class V>
struct sum_wave_row_step {
  raw_rows<I, V> A;

  CUSP_HOST_DEVICE two_sums<double, double> operator()(std::size_t row, V& mass) const {
    V sum{};
    for (I k = A.rows[row]; k < A.rows[row + 1]; ++k) sum += A.values[k];
    const V diagonal = entry_at(A, row, row);
    const bool is_wave = real_part(sum) * real_part(diagonal) < 0;
    mass = is_wave ? V(real_part(sum)) : V{};
    if (!is_wave) return {};
    double phase = 0;
    if constexpr (is_complex<V>) phase = diagonal.imag() / diagonal.real();
    return {cusp::abs(mass) / cusp::abs(diagonal), phase};
  }
};

// A hierarchy whose coarsest level is factored, however large it is.
template <class I, class V, class Space>
struct factored_amg : precond::amg<I, V, Space> {
  explicit factored_amg(const precond::amg_options& options = {})
      : precond::amg<I, V, Space>(options) {
    this->factors_last_ = true;
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(precond)

/// A preconditioner for Helmholtz's equation under GMRES, where the factors of the matrix itself
/// would be too large. It finds the wavenumber from the row sums, damps the waves by an imaginary
/// shift, coarsens for as long as they are resolved, and factors the coarsest level. The iterations
/// grow with the number of wavelengths. A real matrix gets no shift, and needs more of them.
///
/// All of it runs in its memory space. update_values makes it anew.
/// \snippet recipes.cpp helmholtz
template <class ValueType, class MemorySpace, class IndexType = int>
class shifted_multigrid
    : public detail::stored_operator<shifted_multigrid<ValueType, MemorySpace, IndexType>,
                                     ValueType, MemorySpace> {
  using V = ValueType;
  using algebra = detail::local_algebra<IndexType, V, MemorySpace>;

 public:
  /// An operator of order 0, to be assigned to.
  shifted_multigrid() = default;

  /// Sets up for a square matrix in any format and space, with k^2 (1 + i `shift`) in place of k^2.
  /// The shift takes the sign of the loss that the matrix has.
  /// \throws invalid_input_exception if the shift is negative, the diagonal has a zero, or the
  ///         coarsest level is singular.
  /// \throws runtime_exception if the factors of that level do not fit in memory.
  template <class Policy, class Matrix, detail::if_matrix<Matrix> = 0>
  shifted_multigrid(const any_policy<Policy>& exec, const Matrix& A, double shift = 0.3)
      : shift_(shift) {
    if (!(shift >= 0) || !std::isfinite(shift))
      detail::fail(name, "the shift must be a number that is not negative, but is ", shift);
    this->build(exec, A);
  }

  /// The constructor with no policy: it runs where the operator is.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  shifted_multigrid(const Matrix& A, double shift = 0.3)
      : shifted_multigrid(MemorySpace{}, A, shift) {}

  /// The number of levels.
  std::size_t num_levels() const { return multigrid_.levels.size(); }

 private:
  friend typename shifted_multigrid::stored_operator;
  static constexpr const char* name = "cusp::precond::shifted_multigrid";

  template <class Policy, class Matrix>
  void rebuild(const any_policy<Policy>& exec, const Matrix& given) {
    using namespace detail;
    if (given.num_rows == 0) return;
    const algebra on{context_for<shifted_multigrid>(name, exec)};
    [[maybe_unused]] const auto pooled = pool_arrays(on.context);
    auto A = canonical_copy<V, MemorySpace, IndexType>(name, exec, given);
    const auto masses = make_scratch<V>(on.context, A.num_rows);
    const auto [deficit, phase] =
        sum_elements(on.context, sum_wave_row_step<IndexType, V>{rows_of(A)},
                     reads(positions(A.num_rows)), writes(masses));
    if constexpr (is_complex<V>) {
      blas::scal(exec, masses, V(0, phase > 0 ? -shift_ : shift_));
      A = on.added(A, diagonal_matrix(on, masses));
    }
    amg_options options;
    options.strength = 0;
    options.max_levels = levels_for(deficit / static_cast<double>(A.num_rows));
    factored_amg<IndexType, V, MemorySpace> made(options);
    const auto ones = filled(on.context, A.num_rows, V(1));
    made.initialize(exec, A, view_in<MemorySpace>(range<const V*>{ones.data(), ones.size()}));
    multigrid_ = std::move(made);
  }

  // The deficit is about (k h)^2 / 6, and each level triples h. At 1 there are 2.5 points to a
  // wavelength.
  static std::size_t levels_for(double deficit) {
    std::size_t levels = 2;
    for (double coarser = 81 * deficit; coarser < 1 && levels < 25; coarser *= 9) ++levels;
    return levels;
  }

  void apply(const detail::context_in<MemorySpace>& context, const V* b, V* x) const {
    algebra{context}.cycle(multigrid_, b, x);
  }

  double shift_ = 0;
  detail::factored_amg<IndexType, V, MemorySpace> multigrid_;
};

CUSP_NAMESPACE_END
