/// \file
/// The constrained pressure residual preconditioner, for flow in porous media.
#pragma once

#include <cusp/precond/detail/cpr_solver.h>

CUSP_NAMESPACE_BEGIN_IN(precond)

/// CPR, for a fully implicit model of a reservoir under GMRES. It combines each cell's equations
/// into one for the pressure, applies multigrid to those, and then relaxes all unknowns by blocks.
/// All of it runs in its memory space. update_values makes it anew.
/// \snippet recipes.cpp cpr
template <class ValueType, class MemorySpace, class IndexType = int>
class cpr : public detail::stored_operator<cpr<ValueType, MemorySpace, IndexType>, ValueType,
                                           MemorySpace> {
  using algebra = detail::local_algebra<IndexType, ValueType, MemorySpace>;

 public:
  /// An operator of order 0, to be assigned to.
  cpr() = default;

  /// Sets up for a square matrix in any format and space, and waits for the stream.
  /// \throws invalid_input_exception if it finds no cells, an option does not fit, or a cell's
  ///         block is singular.
  template <class Policy, class Matrix, detail::if_matrix<Matrix> = 0>
  cpr(const any_policy<Policy>& exec, const Matrix& A, const cpr_options& options = {})
      : options_(options) {
    this->build(exec, A);
  }

  /// The constructor with no policy: it runs where the operator is.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  cpr(const Matrix& A, const cpr_options& options = {}) : cpr(MemorySpace{}, A, options) {}

  /// The unknowns of a cell.
  std::size_t block_size() const { return solver_.cells.size; }
  /// Which of them is the pressure.
  std::size_t pressure() const { return solver_.cells.pressure; }

 private:
  friend typename cpr::stored_operator;
  static constexpr const char* name = "cusp::precond::cpr";

  template <class Policy, class Matrix>
  void rebuild(const any_policy<Policy>& exec, const Matrix& given) {
    if (given.num_rows == 0) return;
    detail::with_canonical_view<IndexType, ValueType, MemorySpace>(
        name, exec, given, [&](const auto& A) {
          solver_ = {name, algebra{detail::context_for<cpr>(name, exec)}, A, options_};
        });
    options_.block_size = block_size();
    options_.pressure = pressure();
  }

  void apply(const detail::context_in<MemorySpace>& context, const ValueType* b,
             ValueType* x) const {
    solver_.apply({context}, b, x);
  }

  cpr_options options_;
  detail::cpr_solver<algebra> solver_;
};

CUSP_NAMESPACE_END
