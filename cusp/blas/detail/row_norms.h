// The size of each row of an operator that can only be applied.
#pragma once

#include <cusp/array1d_view.h>
#include <cusp/blas/detail/steps.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct add_modulus_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(const V& value, V& sum) const {
    sum += cusp::abs(value);
  }
};

// Sets `norms` to within a small factor of the rows' 2-norms, from a few random products. apply()
// replaces `probe` by the operator's product with it.
template <class Context, class Probe, class Norms, class Apply>
void estimate_row_norms(const Context& context, Probe& probe, Norms& norms, Apply apply) {
  constexpr std::size_t probes = 4;  // The mean modulus of a probe's elements is a quarter.
  constexpr std::size_t first_seed = 0x726f7773;
  fill_elements(context, norms, {});
  for (std::size_t k = 0; k < probes; ++k) {
    for_each_element(context, centred_step{},
                     reads(random_array<value_t<Probe>>(probe.size(), first_seed + k)),
                     writes(probe));
    apply();
    for_each_element(context, add_modulus_step{}, reads(probe), updates(norms));
  }
}

CUSP_NAMESPACE_END
