// Checks the operands of a level-1 routine and runs its step: from the host in the policy's
// context, and inside a kernel as a plain loop of the calling thread.
#pragma once

#include <cusp/system/elements.h>

#include <cstdio>

CUSP_NAMESPACE_BEGIN
namespace detail {

CUSP_CALLS_ANYTHING
template <class First, class Other>
CUSP_HOST_DEVICE void require_same_size(const char* function, const First& first,
                                        const Other& other) {
  if (first.size() == other.size()) return;
#ifdef __CUDA_ARCH__
  printf("%s: the arrays have %zu and %zu elements\n", function, first.size(), other.size());
  __trap();
#else
  fail(function, "the arrays have ", first.size(), " and ", other.size(), " elements");
#endif
}

template <class Policy, class Step, access Access, class Output, class... Inputs>
void run_from_host(const char* function, const any_policy<Policy>& exec, const Step& step,
                   operand<Access, Output> output, const Inputs&... inputs) {
  if ((overlap_shifted(inputs, output.array) || ...)) {
    fail(function, "the output overlaps an input other than element for element");
  }
  for_each_element(context_for<Output, Inputs...>(function, exec), step, reads(inputs)..., output);
}

CUSP_CALLS_ANYTHING
template <class Policy, class Step, class Output, class... Inputs>
CUSP_HOST_DEVICE void run_level1(const char* function, const any_policy<Policy>& exec,
                                 const Step& step, const Output& output, const Inputs&... inputs) {
  (require_same_size(function, inputs, output.array), ...);
  if (CUSP_IN_DEVICE_CODE) {
    run_strided<1>(step, 0, output.array.size(), 1, reads(inputs).open()..., output.open());
  } else {
    run_from_host(function, exec, step, output, inputs...);
  }
}

template <class Policy, class Step, class... Inputs>
auto sum_from_host(const char* function, const any_policy<Policy>& exec, const Step& step,
                   const Inputs&... inputs) {
  return sum_elements(context_for<Inputs...>(function, exec), step, reads(inputs)...);
}

CUSP_CALLS_ANYTHING
template <class Policy, class Step, class First, class... Others>
CUSP_HOST_DEVICE auto sum_level1(const char* function, const any_policy<Policy>& exec,
                                 const Step& step, const First& first, const Others&... others) {
  (require_same_size(function, first, others), ...);
  if (CUSP_IN_DEVICE_CODE) {
    return run_strided<1>(step, 0, first.size(), 1, reads(first).open(), reads(others).open()...);
  }
  return sum_from_host(function, exec, step, first, others...);
}

}  // namespace detail
CUSP_NAMESPACE_END
