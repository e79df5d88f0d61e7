// What the headers call in a C++ program that links the library.
#include <cusp/compiled/detail/calls.h>

namespace cusp::detail {

std::unique_ptr<any_engine> make_linked_engine(std::size_t size_of_interface, int unit,
                                               const engine_request& request) {
  if (size_of_interface != interface_size)
    fail<runtime_exception>("cusp::solver", "the headers and libcusp are of different releases");
  const compiled::detail::unit_key key{unit >= library_unit(true, 0, false) ? 0 : CUSP_CPU,
                                       static_cast<cusp_value_type>(unit % 3),
                                       static_cast<cusp_index_type>(unit / 3 % 2)};
  return compiled::detail::unit_for("cusp::solver", key).make_engine(request);
}

std::size_t linked_pool_size(bool trims_first) {
  // The units share one pool.
  for (const auto& unit : compiled::detail::units()) {
    if (unit.is_on_gpu) return unit.pool_size(trims_first);
  }
  return 0;
}

}  // namespace cusp::detail
