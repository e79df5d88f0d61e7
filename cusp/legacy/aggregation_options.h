/// \file
/// The options of CUSP 0.4 and 0.5, whose subclasses replace the steps of the set-up.
#pragma once

#include <cusp/precond/aggregation/smoothed_aggregation.h>

CUSP_NAMESPACE_BEGIN_IN(detail::old_steps)

// Sends the set-up's steps to the members of the options.
template <class Options>
struct policy : execution_policy<policy<Options>> {
  const Options* options;
};

template <class Options, class Matrix, class Level>
void strength_of_connection(policy<Options>& exec, const Matrix& A, Matrix& S, Level&) {
  exec.options->strength_of_connection(A, S);
}

template <class Options, class Matrix, class Indices>
void aggregate(policy<Options>& exec, const Matrix& S, Indices& aggregates, Indices&) {
  exec.options->aggregate(S, aggregates);
}

template <class Options, class Indices, class Values, class Matrix>
void fit_candidates(policy<Options>& exec, const Indices& aggregates, const Values& B, Matrix& T,
                    Values& coarse_B) {
  exec.options->fit_candidates(aggregates, B, T, coarse_B);
}

template <class Options, class Matrix>
void smooth_prolongator(policy<Options>& exec, const Matrix& A, const Matrix& T, Matrix& P,
                        double rho, double) {
  typename Matrix::value_type known = static_cast<real_t<typename Matrix::value_type>>(rho);
  exec.options->smooth_prolongator(A, T, P, known);
}

template <class Options, class Matrix>
void form_restriction(policy<Options>& exec, const Matrix& P, Matrix& R) {
  exec.options->form_restriction(P, R);
}

template <class Options, class Matrix>
void galerkin_product(policy<Options>& exec, const Matrix& R, const Matrix& A, const Matrix& P,
                      Matrix& RAP) {
  exec.options->galerkin_product(R, A, P, RAP);
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(precond::aggregation)

/// The last argument of smoothed_aggregation's constructor in CUSP 0.4 and 0.5.
template <class IndexType, class ValueType, class MemorySpace>
class smoothed_aggregation_options {
 public:
  using MatrixType =
      csr_matrix<IndexType, ValueType, MemorySpace>;   ///< The type of the steps' matrices.
  using IndexArray = array1d<IndexType, MemorySpace>;  ///< The type of the steps' index arrays.
  using ValueArray = array1d<ValueType, MemorySpace>;  ///< The type of the steps' vectors.

  ValueType theta;             ///< See symmetric_strength_of_connection.
  ValueType omega;             ///< See aggregation::smooth_prolongator.
  std::size_t min_level_size;  ///< A level of at most this many rows is the coarsest.
  std::size_t max_levels;      ///< The hierarchy has at most this many levels.

  /// Sets the members.
  smoothed_aggregation_options(ValueType theta = 0, ValueType omega = ValueType(4) / ValueType(3),
                               std::size_t min_level_size = 100, std::size_t max_levels = 20)
      : theta(theta), omega(omega), min_level_size(min_level_size), max_levels(max_levels) {}
  virtual ~smoothed_aggregation_options() = default;

  /// \name The steps, as the functions of their names
  /// \{
  virtual void strength_of_connection(const MatrixType& A, MatrixType& S) const {
    aggregation::symmetric_strength_of_connection(A, S, detail::real_part(theta));
  }
  virtual void aggregate(const MatrixType& S, IndexArray& aggregates) const {
    aggregation::aggregate(S, aggregates);
  }
  virtual void fit_candidates(const IndexArray& aggregates, const ValueArray& B, MatrixType& T,
                              ValueArray& B_coarse) const {
    aggregation::fit_candidates(aggregates, B, T, B_coarse);
  }
  virtual void smooth_prolongator(const MatrixType& A, const MatrixType& T, MatrixType& P,
                                  ValueType& rho_DinvA) const {
    aggregation::smooth_prolongator(MemorySpace{}, A, T, P, detail::real_part(rho_DinvA),
                                    detail::real_part(omega));
  }
  virtual void form_restriction(const MatrixType& P, MatrixType& R) const {
    aggregation::form_restriction(P, R);
  }
  virtual void galerkin_product(const MatrixType& R, const MatrixType& A, const MatrixType& P,
                                MatrixType& RAP) const {
    aggregation::galerkin_product(R, A, P, RAP);
  }
  /// \}

  /// A policy whose steps are these.
  auto policy() const { return detail::old_steps::policy<smoothed_aggregation_options>{{}, this}; }
};

CUSP_NAMESPACE_END
