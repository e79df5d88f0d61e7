/// \file
/// The options of eigen::lanczos.
#pragma once

#include <cusp/complex.h>

#include <iostream>
#include <limits>

CUSP_NAMESPACE_BEGIN_IN(eigen)

/// Which eigenvalues are wanted.
enum SpectrumPart : std::uint8_t {
  SA,  ///< The smallest.
  LA,  ///< The largest.
  BE   ///< Half from each end, and an odd one from the top.
};

/// How CUSP keeps its basis orthogonal. Here it always is, which keeps false copies out.
enum ReorthStrategy : std::uint8_t { None, Full };

/// The options of lanczos.
template <class ValueType>
struct lanczos_options {
  using Real = typename norm_type<ValueType>::type;  ///< The type of tolerances.

  bool computeEigVecs = false;  ///< Whether the eigenvectors are wanted too.
  bool verbose = false;         ///< Whether each test is reported on `std::cout`.
  std::size_t minIter = 0;      ///< The steps before the first test.
  std::size_t maxIter = 0;      ///< The most steps of one search; 0 for as many as it takes.
  std::size_t extraIter = 10;   ///< The steps that follow the first test that is passed.
  std::size_t stride = 10;      ///< The steps between tests.
  SpectrumPart eigPart = LA;    ///< Which eigenvalues.
  Real tol = Real(1e-4);        ///< The largest norm of A x - lambda x, over that of lambda x.

  /// \name CUSP's other options
  /// They have no effect, and a cut that is set is refused.
  /// \{
  ReorthStrategy reorth = None;
  double memoryExpansionFactor = 1.2;
  Real doubleReorthGamma = Real(0.7071067811865476);
  Real localReorthGamma = Real(0.7071067811865476);
  std::size_t defaultMinIterFactor = 5;
  std::size_t defaultMaxIterFactor = 50;
  Real eigLowCut = std::numeric_limits<Real>::infinity();
  Real eigHighCut = -std::numeric_limits<Real>::infinity();
  /// \}

  /// Lists the options that have an effect on `std::cout`.
  void print() const {
    std::cout << "computeEigVecs " << computeEigVecs << "\nverbose " << verbose << "\nminIter "
              << minIter << "\nmaxIter " << maxIter << "\nextraIter " << extraIter << "\nstride "
              << stride << "\neigPart "
              << (eigPart == SA   ? "SA"
                  : eigPart == LA ? "LA"
                                  : "BE")
              << "\ntol " << tol << std::endl;
  }
};

CUSP_NAMESPACE_END
