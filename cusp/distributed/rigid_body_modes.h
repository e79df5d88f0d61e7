/// \file
/// The near-nullspace vectors of elasticity, for nodes that are distributed over MPI's ranks.
#pragma once

#include <cusp/distributed/detail/shares.h>
#include <cusp/precond/aggregation/rigid_body_modes.h>

CUSP_NAMESPACE_BEGIN_IN(distributed)

/// precond::aggregation::rigid_body_modes for this rank's nodes, with all ranks' rotations about
/// one point. B gets this rank's rows. A rank with no nodes may give an empty array.
template <class Policy, class Coordinates, class Modes>
void rigid_body_modes(const any_policy<Policy>& exec, MPI_Comm communicator,
                      const Coordinates& coordinates, Modes&& B) {
  using namespace detail;
  const char* const function = "cusp::distributed::rigid_body_modes";
  mpi_ranks ranks(communicator);
  ranks.together([&] {
    const auto context = context_for<Coordinates, Modes>(function, exec);
    const auto points = elements_of(function, coordinates);
    rigid_motion<std::decay_t<decltype(points)>> motion{points};
    centre_of_rotation<value_t<Coordinates>> own{points.rows != 0};
    for (std::size_t axis = 0; own.is_given && axis < smaller<std::size_t>(points.columns, 3);
         ++axis)
      own.point[axis] = fetch_element(context, column_of(coordinates, axis), 0);
    ranks.agree();
    for (const auto& centre : ranks.gather(own)) {
      if (!motion.centre.is_given) motion.centre = centre;
    }
    points.rows == 0 ? B.resize(0, 0) : assign_motions(function, context, motion, B);
  });
}

/// `rigid_body_modes` with no policy: it runs where the operands are.
template <class Coordinates, class Modes>
void rigid_body_modes(MPI_Comm communicator, const Coordinates& coordinates, Modes&& B) {
  distributed::rigid_body_modes(detail::default_policy<Coordinates, Modes>{}, communicator,
                                coordinates, B);
}

CUSP_NAMESPACE_END
