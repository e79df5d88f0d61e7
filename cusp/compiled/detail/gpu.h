// All that the C interface asks of CUDA, so that a C++ compiler can build it.
#pragma once

#include <cstddef>
#include <string>

namespace cusp::compiled::detail::gpu {

// These throw not_implemented_exception with the reason why there is no GPU that the library can
// use.
int count();
int current();
std::string name(int number);

void make_current(int number) noexcept;

// The GPU in whose memory the pointer is, or -1.
int holder_of(const void* pointer);

// Copies between any two memories, and waits for the thread's stream.
void copy(void* to, const void* from, std::size_t bytes);

}  // namespace cusp::compiled::detail::gpu
