/// \file
/// Reads the options of an eigenproblem from text.
#pragma once

#include <cusp/eigen/options.h>
#include <cusp/solver/parse.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <>
struct option_table<eigen::options> {
  static constexpr const char* function = "cusp::eigen::solve";

  template <class Visit>
  static void for_each(eigen::options& o, Visit visit) {
    using names = std::vector<const char*>;
    visit("count", o.count);
    visit("which", o.which,
          names{"automatic", "smallest", "largest", "smallest_magnitude", "largest_magnitude",
                "both_ends", "nearest", "above", "below", "interval", "smallest_imaginary",
                "largest_imaginary"});
    visit("shift", o.shift);
    visit("imaginary_shift", o.imaginary_shift);
    visit("lower", o.lower);
    visit("upper", o.upper);
    visit("skip_zero", o.skip_zero, names{"false", "true"});
    visit("tolerance", o.tolerance);
    visit("absolute_tolerance", o.absolute_tolerance);
    visit("max_iterations", o.max_iterations);
    visit("method", o.method,
          names{"automatic", "lanczos", "lobpcg", "shift_invert", "krylov_schur"});
    visit("subspace", o.subspace);
    option_table<solver_options>::for_each(o.solver, [&](const char* name, auto&&... rest) {
      const std::string_view key = name;
      if (key == "preconditioner" || key == "block_size" || key.find('.') != key.npos)
        visit(name, rest...);
    });
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(eigen)

/// Returns `given` with what the text sets, as in `"count=10 shift=2.5"`. It is written as for
/// parse_solver_options.
/// \throws invalid_input_exception for an unknown key or value, naming the valid ones.
inline options parse_options(std::string_view text, options given = {}) {
  detail::set_options(given, text);
  return given;
}

/// What cusp::eigen::solve takes as its options: an eigen::options, or a text for parse_options.
using given_options = options_or_text<options>;

CUSP_NAMESPACE_END
