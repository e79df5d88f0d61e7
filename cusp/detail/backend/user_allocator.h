// Takes the allocator out of a policy such as par(allocator).
#pragma once

#include <cusp/execution_policy.h>

#include <thrust/memory.h>

#include <new>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Policy, class = void>
constexpr bool has_allocator = false;
template <class Policy>
inline constexpr bool
    has_allocator<Policy, std::void_t<decltype(std::declval<Policy&>().get_allocator())>> = true;

template <class Policy>
user_allocator allocator_of([[maybe_unused]] Policy& exec) {
  if constexpr (has_allocator<Policy>) {
    return {&exec,
            [](void* policy, std::size_t bytes) -> void* {
              const auto buffer = thrust::get_temporary_buffer<char>(
                  *static_cast<Policy*>(policy), static_cast<std::ptrdiff_t>(bytes));
              if (buffer.first.get() == nullptr) throw std::bad_alloc();
              return buffer.first.get();
            },
            [](void* policy, void* pointer, std::size_t bytes) {
              thrust::return_temporary_buffer(
                  *static_cast<Policy*>(policy),
                  thrust::pointer<char, Policy>(static_cast<char*>(pointer)),
                  static_cast<std::ptrdiff_t>(bytes));
            }};
  } else {
    return {};
  }
}

CUSP_NAMESPACE_END
