// Checks an eigenproblem's options, and fills in those that depend on others.
#pragma once

#include <cusp/eigen/detail/choice/interface.h>
#include <cusp/solver/detail/checks.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

inline bool needs_shift(eigen::part which) {
  return which == eigen::part::nearest || which == eigen::part::above ||
         which == eigen::part::below;
}

inline bool is_by_imaginary_part(eigen::part which) {
  return which >= eigen::part::smallest_imaginary;
}

inline eigen::part chosen_part(const eigen::options& o, spectrum_kind kind) {
  using eigen::part;
  if (o.which != part::automatic) return o.which;
  if (o.shift || o.imaginary_shift != 0) return part::nearest;
  if (o.lower || o.upper) return part::interval;
  return kind == spectrum_kind::singular ? part::largest : part::smallest;
}

inline void check_part(const eigen::options& o, spectrum_kind kind) {
  using eigen::part;
  const bool has_shift = o.shift || o.imaginary_shift != 0;
  if (kind == spectrum_kind::singular && o.which != part::smallest && o.which != part::largest)
    fail(eigen_name, "of the singular values it finds only the smallest or the largest");
  if (needs_shift(o.which) && !has_shift) fail(eigen_name, "the values near a shift need `shift`");
  const bool takes_shift =
      needs_shift(o.which) || o.which == part::largest_magnitude || is_by_imaginary_part(o.which);
  if (has_shift && !takes_shift)
    fail(eigen_name, "there is a shift, so `which` must be nearest, above or below");
  if ((o.lower || o.upper) != (o.which == part::interval))
    fail(eigen_name, "`lower` and `upper` go with an interval, which needs at least one of them");
  if (!std::islessequal(o.lower.value_or(-HUGE_VAL), o.upper.value_or(HUGE_VAL)) ||
      o.lower == HUGE_VAL || o.upper == -HUGE_VAL)
    fail(eigen_name, "no interval goes from ", o.lower.value_or(-HUGE_VAL), " to ",
         o.upper.value_or(HUGE_VAL));
  if (!std::isfinite(o.shift.value_or(0)) || !std::isfinite(o.imaginary_shift))
    fail(eigen_name, "the shift must be finite");
  if (kind == spectrum_kind::hermitian && (o.imaginary_shift != 0 || is_by_imaginary_part(o.which)))
    fail(eigen_name, "real eigenvalues have no imaginary part");
}

// `order` is the most values that there can be.
inline eigen::options checked_options(eigen::options o, spectrum_kind kind, std::size_t order,
                                      bool was_single) {
  o.which = chosen_part(o, kind);
  check_part(o, kind);
  if (o.which != eigen::part::interval && o.count > order)
    fail(eigen_name, "a matrix of order ", order, " cannot give ", o.count, " pairs");
  o.tolerance = o.tolerance.value_or(was_single ? 1e-6 : 1e-8);
  o.max_iterations = o.max_iterations.value_or(5000);
  solver_options tolerances = o.solver;
  tolerances.tolerance = o.tolerance;
  tolerances.absolute_tolerance = o.absolute_tolerance;
  check_options(eigen_name, tolerances, order, order);
  if (o.which == eigen::part::smallest_magnitude) {
    o.which = eigen::part::nearest;
    o.shift = 0;
  }
  return o;
}

CUSP_NAMESPACE_END
