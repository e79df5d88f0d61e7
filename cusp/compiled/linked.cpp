// What the headers call in a C++ program that links the library.
#include <cusp/compiled/detail/calls.h>

namespace cusp::detail {

namespace {

const compiled::detail::unit& unit_numbered(const char* function, int unit, bool has_same_types) {
  if (!has_same_types)
    fail<runtime_exception>(function, "the headers and libcusp are of different releases");
  return compiled::detail::unit_for(function, {unit >= library_unit(true, 0, false) ? 0 : CUSP_CPU,
                                               static_cast<cusp_value_type>(unit % 3),
                                               static_cast<cusp_index_type>(unit / 3 % 2)});
}

}  // namespace

std::unique_ptr<any_engine> make_linked_engine(std::size_t size_of_interface, int unit,
                                               const engine_request& request) {
  return unit_numbered("cusp::solver", unit, size_of_interface == interface_size)
      .make_engine(request);
}

eigen_result solve_linked_eigenproblem(std::size_t size_of_interface, int unit,
                                       const eigen_request& request) {
  return unit_numbered(eigen_name, unit, size_of_interface == eigen_interface_size)
      .eigen_engine(request);
}

std::size_t linked_pool_size(bool trims_first) {
  // The units share one pool.
  for (const auto& unit : compiled::detail::units()) {
    if (unit.is_on_gpu) return unit.pool_size(trims_first);
  }
  return 0;
}

}  // namespace cusp::detail
