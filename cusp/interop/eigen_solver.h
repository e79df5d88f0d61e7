/// \file
/// cusp::solver as one of Eigen's sparse solvers. In a program that takes its flags from libcusp's
/// package it includes no Thrust, and reaches the GPU without nvcc.
#pragma once

#if defined(CUSP_LIBRARY_UNITS) || !__has_include(<thrust/version.h>)
#  include <cusp/interop/detail/eigen_solver_linked.h>
#else
#  include <cusp/interop/detail/eigen_solver_in_headers.h>
#endif

#include <Eigen/SparseCore>

#include <limits>
#include <optional>
#include <sstream>

namespace cusp::interop {

/// Stands in for `SparseLU`, `SimplicialLDLT`, `ConjugateGradient` and the like, and chooses its
/// method from the matrix. By default x is as accurate as a factorisation's.
///
/// It may meet a singular matrix only when it solves. `info()` then tells, and x is NaN.
/// \tparam Matrix An `Eigen::SparseMatrix` of either storage order.
/// \tparam UpLo `Eigen::Lower` or `Eigen::Upper` reads only that triangle of a Hermitian matrix,
///         and `Eigen::Lower | Eigen::Upper` reads all. The default reads all too, but refuses a
///         triangular matrix, which Eigen's own solvers take in both ways.
/// \tparam Engine Leave it as it is. It keeps files with and without libcusp apart.
/// \snippet solve_with_eigen.cpp solve
template <class Matrix, int UpLo = 0,
          template <class...> class Engine = cusp::detail::eigen_solver_engine>
class eigen_solver : public Eigen::SparseSolverBase<eigen_solver<Matrix, UpLo, Engine>> {
  using base = Eigen::SparseSolverBase<eigen_solver>;

 public:
  using MatrixType = Matrix;                                ///< Eigen's name for the matrix's type.
  using Scalar = typename Matrix::Scalar;                   ///< That of its values.
  using RealScalar = typename Matrix::RealScalar;           ///< That of their moduli.
  using StorageIndex = typename Matrix::StorageIndex;       ///< That of its indices.
  static constexpr int ColsAtCompileTime = Eigen::Dynamic;  ///< Eigen's expressions need it.
  static constexpr int MaxColsAtCompileTime = Eigen::Dynamic;  ///< Likewise.

  /// A solver with no matrix yet.
  eigen_solver() = default;

  /// Calls `compute`.
  template <class Sparse>
  explicit eigen_solver(const Eigen::SparseMatrixBase<Sparse>& A) {
    compute(A);
  }

  /// Takes a copy of the matrix, and sets up for it. It keeps what it can of an earlier set-up.
  /// \throws invalid_input_exception if an option is wrong, or `UpLo` is needed.
  template <class Sparse>
  eigen_solver& compute(const Eigen::SparseMatrixBase<Sparse>& A) {
    const by_rows rows = whole_matrix(A.derived());
    const bool keeps_set_up = engine_ && rows.rows() == rows_ && rows.cols() == columns_;
    info_ = Eigen::InvalidInput;
    this->m_isInitialized = true;
    rows_ = rows.rows();
    columns_ = rows.cols();
    try {
      if (keeps_set_up) {
        engine_->update_values(rows);
      } else {
        engine_.emplace(rows, "tolerance=0 " + options_);
      }
    } catch (...) {
      engine_.reset();
      throw;
    }
    info_ = rows.coeffs().allFinite() ? Eigen::Success : Eigen::NumericalIssue;
    return *this;
  }

  /// The choice of method needs the values, so this leaves all work to `factorize`.
  template <class Sparse>
  eigen_solver& analyzePattern(const Eigen::SparseMatrixBase<Sparse>&) {
    info_ = Eigen::Success;
    return *this;
  }

  /// The same as `compute`, which analyses a pattern only once.
  template <class Sparse>
  eigen_solver& factorize(const Eigen::SparseMatrixBase<Sparse>& A) {
    return compute(A);
  }

  /// Solves from a guess.
  template <class Right, class Guess>
  typename Right::PlainObject solveWithGuess(const Eigen::MatrixBase<Right>& b,
                                             const Eigen::MatrixBase<Guess>& guess) const {
    return solved(b.template cast<wide>(), guess.template cast<wide>()).template cast<Scalar>();
  }

  /// `Success`, or else how the last call failed. Only after `setMaxIterations` and with
  /// `NoConvergence` is x then the closest iterate; otherwise it is NaN.
  Eigen::ComputationInfo info() const { return info_; }

  /// Gives the solver_options, such as "method=direct", to the next `compute`.
  eigen_solver& setOptions(std::string options) {
    options_ = std::move(options);
    engine_.reset();
    return *this;
  }

  /// Sets the largest residual, relative to b, which makes an iterative method quicker.
  eigen_solver& setTolerance(RealScalar tolerance) {
    // Eigen's default is epsilon, which only a recurrence's residual reaches.
    tolerance_ = tolerance <= std::numeric_limits<RealScalar>::epsilon() ? 0 : tolerance;
    return *this;
  }

  /// Limits the iterations of each method.
  eigen_solver& setMaxIterations(Eigen::Index iterations) {
    max_iterations_ = iterations;
    return *this;
  }

  /// The iterations of the last solve.
  Eigen::Index iterations() const { return last_.iterations; }
  /// Its true residual, relative to b.
  RealScalar error() const { return static_cast<RealScalar>(last_.relative_residual); }
  /// Its whole report, with what was chosen and why.
  const std::string& report() const { return last_.text; }
  /// That report if the solve failed, and otherwise nothing.
  std::string lastErrorMessage() const { return info_ == Eigen::Success ? "" : last_.text; }
  /// The matrix's rows.
  Eigen::Index rows() const { return rows_; }
  /// Its columns.
  Eigen::Index cols() const { return columns_; }

  /// \cond
  using base::_solve_impl;

  template <class Right, class Result>
  void _solve_impl(const Eigen::MatrixBase<Right>& b, Eigen::MatrixBase<Result>& x) const {
    x = solved(b.template cast<wide>(), columns::Zero(columns_, b.cols())).template cast<Scalar>();
  }
  /// \endcond

 private:
  // It works in double precision, which a factorisation's accuracy needs for refinement anyway.
  using wide =
      std::conditional_t<Eigen::NumTraits<Scalar>::IsComplex, std::complex<double>, double>;
  using index = std::conditional_t<(sizeof(StorageIndex) > 4), std::int64_t, std::int32_t>;
  using by_rows = Eigen::SparseMatrix<wide, Eigen::RowMajor, index>;
  using columns = Eigen::Matrix<wide, Eigen::Dynamic, Eigen::Dynamic>;

  template <class Sparse>
  static by_rows whole_matrix(const Sparse& A) {
    by_rows rows = A.template cast<wide>();
    if constexpr (UpLo == Eigen::Lower || UpLo == Eigen::Upper)
      rows = by_rows(rows.template selfadjointView<UpLo>());
    rows.makeCompressed();
    if (UpLo == 0 && is_triangular(rows)) {
      throw invalid_input_exception(
          "cusp::interop::eigen_solver: the matrix is triangular. If it is half of a symmetric "
          "one, "
          "give Eigen::Lower or Eigen::Upper as the second template argument, and otherwise both");
    }
    return rows;
  }

  // A diagonal matrix does not count.
  static bool is_triangular(const by_rows& A) {
    bool has_lower = false, has_upper = false;
    for (Eigen::Index row = 0; row < A.rows() && !(has_lower && has_upper); ++row) {
      for (typename by_rows::InnerIterator entry(A, row); entry; ++entry) {
        has_lower |= entry.col() < row;
        has_upper |= entry.col() > row;
      }
    }
    return A.rows() == A.cols() && has_lower != has_upper;
  }

  columns solved(const columns& b, columns x) const {
    if (!engine_) throw invalid_input_exception("cusp::interop::eigen_solver: call compute first");
    if (b.rows() != rows_ || x.rows() != columns_ || x.cols() != b.cols())
      throw invalid_input_exception("cusp::interop::eigen_solver: b or x does not fit the matrix");
    std::ostringstream changes;
    changes.imbue(std::locale::classic());
    if (tolerance_) changes << " tolerance=" << *tolerance_;
    if (max_iterations_) changes << " max_iterations=" << *max_iterations_;
    last_ = engine_->solve(b, x, changes.str());
    const bool has_run_out = max_iterations_ && last_.has_run_out;
    const bool is_answer = last_.is_accurate || (last_.is_least_squares && rows_ != columns_);
    info_ = is_answer ? Eigen::Success : has_run_out ? Eigen::NoConvergence : Eigen::NumericalIssue;
    if (info_ == Eigen::NumericalIssue) x.setConstant(std::numeric_limits<double>::quiet_NaN());
    return x;
  }

  mutable std::optional<Engine<by_rows>> engine_;
  mutable cusp::detail::eigen_solver_outcome last_;
  mutable Eigen::ComputationInfo info_ = Eigen::InvalidInput;
  std::string options_;
  std::optional<RealScalar> tolerance_;
  std::optional<Eigen::Index> max_iterations_;
  Eigen::Index rows_ = 0, columns_ = 0;
};

}  // namespace cusp::interop
