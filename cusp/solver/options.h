/// \file
/// The options of cusp::solver.
#pragma once

#include <cusp/direct_solver/options.h>
#include <cusp/precond/amg/options.h>
#include <cusp/precond/cpr/options.h>
#include <cusp/precond/field_split/options.h>
#include <cusp/precond/ilut/options.h>
#include <cusp/solver/detail/methods.h>

#include <functional>

namespace cusp {

/// Which null space a solver projects out, besides the one in its solver_hints.
enum class null_space_kind : std::uint8_t {
  /// The constants on each connected part whose rows sum to zero within rounding, and a saddle
  /// point's constant pressure.
  automatic,
  none,     ///< It looks for none.
  constant  ///< The constant vector, even if the rows sum to zero only to 6 digits.
};

/// What a callback is told after an iteration.
struct solver_progress {
  std::size_t iteration;     ///< The iterations of the current attempt so far.
  double relative_residual;  ///< The method's own norm of the residual, over that of b.
  /// The iterate, as an array of the solver's value type in its memory space. It is valid during
  /// the call. GMRES forms it only when it restarts.
  const void* x;
};

/// A function that sees each iteration, and returns true to stop the solve.
using solver_callback = std::function<bool(const solver_progress&)>;

/// The options of cusp::solver. As text, each is `key=value`, with the member's name as the key,
/// and `amg.strength` and the like for those of the parts.
struct solver_options {
  /// The largest true residual to accept, relative to b. Unset, it is 1e-8, or 1e-5 for `float`.
  /// With 0 the residual of a square system must be as small as a factorisation's.
  std::optional<double> tolerance;
  double absolute_tolerance = 0;  ///< It is added to the residual that `tolerance` allows.
  /// The largest solver_attempt::error_estimate to accept. Unset, it is 1e-4, or 1e-2 for `float`,
  /// or the square root of the tolerance if that is larger. With infinity, none is made.
  std::optional<double> error_tolerance;
  /// Whether the residual must be small with the rows scaled too; see solver_attempt::status.
  bool scale_rows = true;
  /// For each method that is tried. If one uses them up, no other is tried. Unset, it is 10 times
  /// the rows, from 1,000 to 100,000.
  std::optional<std::size_t> max_iterations;
  method_kind method = method_kind::automatic;  ///< See method_kind.
  preconditioner_kind preconditioner =
      preconditioner_kind::automatic;  ///< See preconditioner_kind.
  std::size_t restart = 50;            ///< The vectors that GMRES keeps.
  /// The unknowns of a node, for `block_jacobi`, `amg` and `cpr`. With 0 they are found.
  std::size_t block_size = 0;
  null_space_kind null_space = null_space_kind::automatic;  ///< See null_space_kind.

  precond::amg_options amg;                  ///< For multigrid.
  precond::ilut_options ilut;                ///< For ILUT.
  precond::field_split_options field_split;  ///< For a field split. Its `fields` have no text.
  precond::cpr_options cpr;                  ///< For CPR.
  direct_options direct;  ///< For the direct solver. Its `permutation` has no text.

  /// If set, it is called with the iterations and the relative residual at each check. It costs
  /// nothing, since on the GPU the calls come in bursts, after their iterations have run.
  std::function<void(std::size_t, double)> on_progress;
  /// If set, the solver waits for each iteration and calls it. Once it returns true, the solve ends
  /// with solver_status::stopped and the current x. Over MPI all ranks need one, and any may stop.
  solver_callback callback;
  /// Whether to begin with an iterative method even where a factorisation would be quicker.
  bool iterate_first = false;
};

/// Which system a solve is of.
enum class transpose_kind : std::uint8_t {
  none,       ///< A x = b.
  transpose,  ///< A^T x = b.
  adjoint     ///< A^H x = b, with the conjugate transpose.
};

/// What one solve of a cusp::solver may change. What is unset stays as in its solver_options.
struct solve_options {
  std::optional<double> tolerance;                  ///< See solver_options.
  std::optional<double> absolute_tolerance;         ///< See solver_options.
  std::optional<double> error_tolerance;            ///< See solver_options.
  std::optional<std::size_t> max_iterations;        ///< See solver_options.
  transpose_kind transpose = transpose_kind::none;  ///< See transpose_kind.
  solver_callback callback;                         ///< See solver_options.
};

/// The method's name in the options' text.
constexpr const char* to_string(method_kind method) {
  return detail::row_of(method).name;
}

/// The preconditioner's name in the options' text.
constexpr const char* to_string(preconditioner_kind preconditioner) {
  return detail::row_of(preconditioner).name;
}

}  // namespace cusp
