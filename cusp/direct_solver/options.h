/// \file
/// The options of direct_solver.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace cusp {

/// The order in which a direct_solver eliminates the unknowns.
enum class ordering_kind : std::uint8_t {
  /// Whichever of the next two predicts less work. One is not tried where it would take far longer
  /// than it could save.
  automatic,
  minimum_degree,     ///< Approximate minimum degree, which suits small and circuit-like matrices.
  nested_dissection,  ///< Nested dissection, which suits meshes.
  given               ///< direct_options::permutation, which is used whenever there is one.
};

/// The precision of a direct_solver's factors. Its solves refine in double precision with either.
enum class factor_precision : std::uint8_t {
  automatic,  ///< `single` where it is quicker, and the factorisation takes most of the time.
  /// Half the memory, and more steps of refinement. Where those do not reach the accuracy of
  /// `full`, the solver turns to that.
  single,
  full  ///< Double precision.
};

/// What a direct_solver may spend, and how it orders and pivots.
struct direct_options {
  /// The most bytes that the factorisation may take. With 0 that is the GPU's free memory, or on
  /// the CPU half of the host's memory or of its container's limit.
  double memory_limit = 0;
  /// The most floating-point operations that the factorisation may take. Where cusp::solver
  /// chooses the direct method by itself, it takes infinity for 5e13, or 2e15 on the GPU.
  double operation_limit = std::numeric_limits<double>::infinity();
  ordering_kind ordering = ordering_kind::automatic;  ///< See ordering_kind.
  /// If it is not empty, element k is the unknown to eliminate in turn k. The solver may change the
  /// order where that causes no fill, and where a pivot is too small.
  std::vector<std::size_t> permutation = {};
  /// A pivot must be at least this share of its column's largest element. It is at most 0.3.
  double pivot_threshold = 0.01;
  /// The most steps of iterative refinement in a solve. It stops once the backward error is at the
  /// level of rounding, which mostly takes one step.
  std::size_t refinement_steps = 10;
  factor_precision precision = factor_precision::automatic;  ///< See factor_precision.
  /// Nothing, or a point for each node, with 0 for a coordinate that it lacks. Each node has as
  /// many unknowns, which are adjacent. The GPU's dissection then tries planes too.
  std::vector<std::array<double, 3>> coordinates = {};
};

}  // namespace cusp
