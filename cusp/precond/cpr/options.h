/// \file
/// The options of precond::cpr.
#pragma once

#include <cstddef>
#include <optional>

namespace cusp::precond {

/// The options of cpr. It finds from the matrix what is left unset or 0.
struct cpr_options {
  /// The unknowns of a cell, which are numbered together. It finds from 2 to 6.
  std::size_t block_size = 0;
  /// Which of them is the pressure, counting from 0. If it cannot tell, it takes the first.
  std::optional<std::size_t> pressure = {};
  std::size_t sweeps = 6;  ///< Of block Jacobi, after the pressure's correction.
};

}  // namespace cusp::precond
