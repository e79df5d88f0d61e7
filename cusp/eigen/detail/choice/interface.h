// What passes between cusp::eigen::solve and its engine, which may be the one in libcusp. The
// engine computes in double precision, and all its arrays and callables are of that.
#pragma once

#include <cusp/eigen/report.h>
#include <cusp/solver/detail/interface.h>

#include <complex>

namespace cusp::detail {

constexpr const char* eigen_name = "cusp::eigen::solve";

enum class spectrum_kind : std::uint8_t { hermitian, general, singular };

// See eigen::hints.
struct eigen_engine_hints : engine_hints {
  engine_dense guess;
  engine_callable shifted_inverse, mass_inverse;
};

struct eigen_request {
  const engine_context& context;
  spectrum_kind kind;
  const engine_matrix& K;
  const engine_matrix* M;  // Null for the identity.
  const eigen::options& options;
  const eigen_engine_hints& hints;
  bool was_single;  // Whether they were given in single precision.
};

// Columns with no gaps, in the scratch memory of the request's context.
struct engine_columns {
  std::size_t rows = 0;
  bool is_complex = false;
  std::shared_ptr<const void> values = {};
};

struct eigen_result {
  eigen::report report;
  std::vector<std::complex<double>> values;
  engine_columns vectors, left_vectors;
};

constexpr std::size_t eigen_interface_size =
    interface_size + sizeof(eigen::options) + sizeof(eigen_result) + sizeof(eigen_engine_hints);

// libcusp defines it.
[[gnu::visibility("default")]] eigen_result solve_linked_eigenproblem(std::size_t size_of_interface,
                                                                      int unit,
                                                                      const eigen_request& request);

}  // namespace cusp::detail
