/// \file
/// The options of cusp::batch_solver.
#pragma once

#include <cusp/solver/parse.h>

namespace cusp {

/// How a system of a batch is solved. Each that fails goes on to the next of these.
enum class batch_method : std::uint8_t {
  automatic,  ///< BiCGStab first if it is quicker on a sample of the systems, and otherwise LU.
  bicgstab,   ///< BiCGStab with Jacobi.
  sparse_lu,  ///< LU with the pivots that one analysis has chosen for all systems.
  band_lu,    ///< LU with partial pivoting, in a band.
  general     ///< cusp::solve, which takes singular systems too, but one at a time.
};

/// The method's name in the options' text.
constexpr const char* to_string(batch_method method) {
  constexpr const char* names[] = {"automatic", "bicgstab", "sparse_lu", "band_lu", "general"};
  return names[static_cast<int>(method)];
}

/// The options of one solve of a batch. As text, each is `key=value`.
struct batch_options {
  std::optional<double> tolerance;                  ///< See solver_options.
  double absolute_tolerance = 0;                    ///< See solver_options.
  std::optional<double> error_tolerance;            ///< See solver_options.
  batch_method method = batch_method::automatic;    ///< The first to try.
  transpose_kind transpose = transpose_kind::none;  ///< See transpose_kind.
};

}  // namespace cusp

CUSP_NAMESPACE_BEGIN_IN(detail)

template <>
struct option_table<batch_options> {
  static constexpr const char* function = "cusp::batch_solver";

  template <class Visit>
  static void for_each(batch_options& o, Visit visit) {
    std::vector<const char*> methods;
    for (int k = 0; k <= static_cast<int>(batch_method::general); ++k)
      methods.push_back(to_string(static_cast<batch_method>(k)));
    visit("tolerance", o.tolerance);
    visit("absolute_tolerance", o.absolute_tolerance);
    visit("error_tolerance", o.error_tolerance);
    visit("method", o.method, methods);
    visit("transpose", o.transpose, transpose_names());
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// What a batch's solve takes as its options: a batch_options, or a text such as
/// `"tolerance=1e-10"`, which is written as for parse_solver_options.
using given_batch_options = options_or_text<batch_options>;

CUSP_NAMESPACE_END
