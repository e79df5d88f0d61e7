/// \file
/// The options of precond::amg.
#pragma once

#include <cusp/multilevel/cycle_options.h>

#include <optional>

namespace cusp::precond {

/// How amg makes its coarse levels.
enum class coarsening_kind : std::uint8_t {
  automatic,    ///< Chosen from the matrix: `classical` for most diffusion. amg::print says which.
  aggregation,  ///< Smoothed aggregation, which takes nodes and near-nullspace vectors.
  /// A PMIS splitting with extended+i interpolation, for a scalar problem.
  classical,
  air  ///< As `classical`, with an approximate ideal restriction, which suits convection.
};

/// The options of amg. It chooses whatever is left unset, automatic or 0 from the matrix.
struct amg_options : cycle_options {
  coarsening_kind coarsening = coarsening_kind::automatic;  ///< See coarsening_kind.
  /// A connection counts if it is at least this share of the strongest ones near it.
  std::optional<double> strength;
  /// The unknowns of a node, which are numbered together. Only aggregation takes more than 1.
  std::size_t block_size = 0;
  /// The first levels of a classical coarsening whose coarse points are over two connections apart.
  std::optional<std::size_t> aggressive_levels;
  std::size_t interpolation_entries = 4;  ///< The most weights in a row of a classical P.
  /// A classical P drops weights under this share of a row's largest. Unset, it is 0.2 with
  /// aggressive levels, and otherwise 0.1.
  std::optional<double> truncation;
  std::size_t coarse_size = 500;  ///< A level of at most this many rows is the coarsest.
  std::size_t max_levels = 25;    ///< The hierarchy has at most this many levels.
  /// For aggregation, the steps that lower the energy of P; see aggregation::options. Unset, it is
  /// 2 for nodes whose near-nullspace vectors were not given, and otherwise 0.
  std::optional<std::size_t> energy_steps;
};

}  // namespace cusp::precond
