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

// Whether the machine has one, even if the library cannot use it.
bool is_present() noexcept;

// Makes a GPU the current one while it lives, or does nothing for a negative number. It restores
// the context and not the number, since setting a GPU starts it.
class scope {
 public:
  explicit scope(int number);
  scope(const scope&) = delete;
  ~scope();  // NOLINT(performance-trivially-destructible): it is trivial only without CUDA.

 private:
  [[maybe_unused]] bool is_entered_ = false;
  [[maybe_unused]] void* before_ = nullptr;
};

// The GPU in whose memory the pointer is, or -1.
int holder_of(const void* pointer);

// Copies between any two memories, and waits for the thread's stream.
void copy(void* to, const void* from, std::size_t bytes);

// These serve Python, for memory that no array library manages. `convert` waits for the stream.
void* allocate(std::size_t bytes);
void release(void* pointer) noexcept;
void clear(void* first, std::size_t bytes);
void convert(double* doubles, float* floats, std::size_t count, bool widens);

}  // namespace cusp::compiled::detail::gpu
