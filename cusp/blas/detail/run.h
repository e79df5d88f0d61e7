// Checks the operands of a level-1 routine and runs its step: from the host in the policy's
// context, and inside a kernel as a plain loop of the calling thread.
#pragma once

#include <cusp/detail/backend/elements.h>
#include <cusp/detail/backend/ranks.h>
#include <cusp/detail/backend/transfer.h>

#include <cstdio>

CUSP_NAMESPACE_BEGIN_IN(detail)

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

// Calls work(parts...) with this process's parts of arrays of one size, and adds up the results.
template <class Work, class First, class... Others>
auto on_local_parts(const char* function, Work work, First& first, Others&... others) {
  ranks_t<First, Others...> ranks(first, others...);
  return ranks.together([&] {
    (ranks.require_own(function, first), ..., ranks.require_own(function, others));
    (require_same_size(function, local_part(first), local_part(others)), ...);
    return work(local_part(first), local_part(others)...);
  });
}

template <class Policy, class Step, access Access, class Output, class... Inputs>
void run_from_host(const char* function, const any_policy<Policy>& exec, const Step& step,
                   operand<Access, Output> output, const Inputs&... inputs) {
  if constexpr (is_distributed<Output, Inputs...>) {
    const auto run = [&](auto&, const auto&... parts) {
      run_from_host(function, exec, step, local_operand(output), parts...);
    };
    on_local_parts(function, run, output.array, inputs...);
  } else {
    (require_same_size(function, inputs, output.array), ...);
    if ((overlap_shifted(inputs, output.array) || ...)) {
      fail(function, "the output overlaps an input other than element for element");
    }
    for_each_element(context_for<Output, Inputs...>(function, exec), step, reads(inputs)...,
                     output);
  }
}

CUSP_CALLS_ANYTHING
template <class Policy, class Step, class Output, class... Inputs>
CUSP_HOST_DEVICE void run_level1(const char* function, const any_policy<Policy>& exec,
                                 const Step& step, const Output& output, const Inputs&... inputs) {
  if constexpr (!is_distributed<decltype(output.array), Inputs...>) {
    if (CUSP_IN_DEVICE_CODE) {
      (require_same_size(function, inputs, output.array), ...);
      run_strided<1>(step, 0, output.array.size(), 1, reads(inputs).open()..., output.open());
      return;
    }
  }
  run_from_host(function, exec, step, output, inputs...);
}

template <class Policy, class Step, class First, class... Others>
auto sum_from_host(const char* function, const any_policy<Policy>& exec, const Step& step,
                   const First& first, const Others&... others) {
  if constexpr (is_distributed<First, Others...>) {
    const auto sum = [&](const auto&... parts) {
      return sum_from_host(function, exec, step, parts...);
    };
    return on_local_parts(function, sum, first, others...);
  } else {
    (require_same_size(function, first, others), ...);
    return sum_elements(context_for<First, Others...>(function, exec), step, reads(first),
                        reads(others)...);
  }
}

CUSP_CALLS_ANYTHING
template <class Policy, class Step, class First, class... Others>
CUSP_HOST_DEVICE auto sum_level1(const char* function, const any_policy<Policy>& exec,
                                 const Step& step, const First& first, const Others&... others) {
  if constexpr (!is_distributed<First, Others...>) {
    if (CUSP_IN_DEVICE_CODE) {
      (require_same_size(function, first, others), ...);
      return run_strided<1>(step, 0, first.size(), 1, reads(first).open(), reads(others).open()...);
    }
  }
  return sum_from_host(function, exec, step, first, others...);
}

template <class Policy, class X, class Y>
void copy_distributed(const any_policy<Policy>& exec, const X& x, Y& y) {
  on_local_parts(
      "cusp::blas::copy", [&](const auto& from, auto& to) { copy_anywhere(exec, from, to); }, x, y);
}

CUSP_NAMESPACE_END
