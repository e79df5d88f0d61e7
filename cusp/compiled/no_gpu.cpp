// Takes the place of gpu.cu in a library that is built without CUDA.
#include <cusp/compiled/detail/gpu.h>
#include <cusp/exception.h>

namespace cusp::compiled::detail::gpu {

int count() {
  throw not_implemented_exception("libcusp was built without CUDA");
}

int current() {
  return count();
}

std::string name(int) {
  return std::to_string(count());
}

bool is_present() noexcept {
  return false;
}

scope::scope(int) {}

scope::~scope() = default;

int holder_of(const void*) {
  return -1;
}

void copy(void*, const void*, std::size_t) {
  count();
}

void* allocate(std::size_t) {
  count();
  return nullptr;
}

void release(void*) noexcept {}

void clear(void*, std::size_t) {
  count();
}

void convert(double*, float*, std::size_t, bool) {
  count();
}

}  // namespace cusp::compiled::detail::gpu
