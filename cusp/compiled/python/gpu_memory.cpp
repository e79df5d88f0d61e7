// The part of cusp._core that works on GPU memory by its address, where no array library can.
#include <cusp/compiled/detail/gpu.h>
#include <cusp/compiled/detail/handles.h>

#include <nanobind/nanobind.h>

#include <utility>

namespace {

namespace nb = nanobind;
namespace gpu = cusp::compiled::detail::gpu;

void* pointer_to(std::uintptr_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// A GPU and a stream, which are the thread's while it lives.
class entered {
 public:
  entered(int device, std::uintptr_t stream)
      : scope_(device),
        before_(std::exchange(cusp::compiled::detail::stream, pointer_to(stream))) {}
  entered(const entered&) = delete;
  ~entered() { cusp::compiled::detail::stream = before_; }

 private:
  nb::gil_scoped_release without_gil_;
  gpu::scope scope_;
  void* before_;
};

struct gpu_memory {
  int device;
  void* first;

  gpu_memory(std::size_t bytes, int number) : device(number) {
    const gpu::scope scope(device);
    first = gpu::allocate(bytes);
  }
  gpu_memory(const gpu_memory&) = delete;
  ~gpu_memory() { gpu::release(first); }
};

}  // namespace

void add_gpu_memory(nb::module_& module) {
  using std::uintptr_t;
  nb::class_<gpu_memory>(module, "GpuMemory")
      .def(nb::init<std::size_t, int>())
      .def("address", [](const gpu_memory& own) { return reinterpret_cast<uintptr_t>(own.first); });
  module.def("gpu_holding", [](uintptr_t address) { return gpu::holder_of(pointer_to(address)); });
  module.def("gpu_copy",
             [](uintptr_t to, uintptr_t from, std::size_t bytes, int device, uintptr_t stream) {
               const entered place(device, stream);
               gpu::copy(pointer_to(to), pointer_to(from), bytes);
             });
  module.def("gpu_clear", [](uintptr_t first, std::size_t bytes, int device, uintptr_t stream) {
    const entered place(device, stream);
    gpu::clear(pointer_to(first), bytes);
  });
  module.def("gpu_convert", [](uintptr_t doubles, uintptr_t floats, std::size_t count, bool widens,
                               int device, uintptr_t stream) {
    const entered place(device, stream);
    gpu::convert(static_cast<double*>(pointer_to(doubles)), static_cast<float*>(pointer_to(floats)),
                 count, widens);
  });
}
