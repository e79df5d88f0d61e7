// Copies elements between any two arrays, whatever their spaces, iterators and element types.
#pragma once

#include <cusp/detail/backend/elements.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Gathers and converts on the side of `from`, moves the bytes, and scatters on the side of `to`.
template <class Mover, class Source, class Target, class From, class To>
void transfer_elements(const Mover& mover, const Source& source, const Target& target,
                       const From& from, To& to) {
  using T = value_t<To>;
  if constexpr (!is_contiguous<const From> || !std::is_same_v<value_t<From>, T>) {
    transfer_elements(mover, source, target, scratch_copy<T>(source, from), to);
  } else if constexpr (!is_contiguous<To>) {
    const auto arrived = make_scratch<T>(target, from.size());
    transfer_elements(mover, source, target, from, arrived);
    copy_elements(target, arrived, to);
  } else {
    mover.transfer(raw_begin(to), raw_cbegin(from), from.size() * sizeof(T));
  }
}

template <class A, class B>
constexpr bool crosses_spaces = (is_on_gpu<A> && is_on_host<B>) || (is_on_host<A> && is_on_gpu<B>);

// A copy accepts any policy, and follows it as far as the operands allow.
template <class From, class To, class Policy>
auto context_to_copy(const any_policy<Policy>& exec) {
  if constexpr (is_cuda_policy<Policy> && !is_host_container<From> && !is_host_container<To>) {
    return cuda_context_of(exec);
  } else {
    return context_beside<From, To>(exec);
  }
}

// `to` is at least as long as `from`. A copy between host and GPU waits for its stream.
template <class Policy, class From, class To>
void copy_anywhere(const any_policy<Policy>& exec, const From& from, To&& to) {
  if constexpr (crosses_spaces<From, To>) {
    transfer_elements(cuda_context_of(exec), context_beside<From>(exec), context_beside<To>(exec),
                      from, to);
  } else {
    const auto context = context_to_copy<From, To>(exec);
    if constexpr (is_contiguous<const From> && std::is_trivially_copyable_v<value_t<From>>) {
      if (overlap_shifted(from, to)) {
        return copy_elements(context, scratch_copy<value_t<From>>(context, from), to);
      }
    }
    copy_elements(context, from, to);
  }
}

CUSP_NAMESPACE_END
